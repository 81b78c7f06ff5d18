"""The adapters of `CatalogSource`."""
