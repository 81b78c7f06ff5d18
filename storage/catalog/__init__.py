"""The product catalog: its sources, the readers of their formats, and its search index."""
