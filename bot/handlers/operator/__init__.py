"""Handlers for operators' messages, commands and buttons in the desk."""
