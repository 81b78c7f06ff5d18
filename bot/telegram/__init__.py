"""The Bot API client, text entities, keyboards and callback data."""
