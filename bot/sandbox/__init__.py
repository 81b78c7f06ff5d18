"""Fake Bot API and shop servers for the demo and the tests. The bot uses them over HTTP, as it does the real ones."""
