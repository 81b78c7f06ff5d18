"""The adapter for WooCommerce's REST API v3."""
