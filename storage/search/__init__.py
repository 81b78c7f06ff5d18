"""Search by words and by meaning, for documents and products."""
