"""The adapter for RetailCRM's API v5."""
