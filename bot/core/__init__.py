"""Event and message schemas, process-wide dependencies and the unit of work."""
