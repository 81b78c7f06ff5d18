"""The model client, prompts and response schemas for an OpenAI-compatible server."""
