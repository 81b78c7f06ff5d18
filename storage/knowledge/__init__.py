"""The knowledge base: reads the shop's documents, splits them into passages and searches them."""
