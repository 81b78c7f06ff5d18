"""Handlers for a customer's messages, commands and buttons, and for the bot's turn."""
