"""Renders data as messages and keyboards. A view may read the database, and never writes."""
