"""Tokenizing, extraction and redaction of text, without a model."""
