"""Readers of product files and feeds. Each yields only the published fields of published products."""
