"""Stores and queries data: Deskhand's own, the shop's orders and the shop's documents."""
