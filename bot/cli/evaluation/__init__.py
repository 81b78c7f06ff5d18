"""The `deskhand eval` commands."""
