"""The /healthz and /metrics HTTP endpoints."""
