"""Delivers the outbox within Telegram's rate limits."""
