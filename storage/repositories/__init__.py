"""Every query on our own tables, one module for each aggregate."""
