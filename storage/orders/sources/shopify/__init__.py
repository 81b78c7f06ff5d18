"""The adapter for Shopify's GraphQL Admin API."""
