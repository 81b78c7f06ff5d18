"""Receives updates from Telegram and commits them to the inbox as events."""
