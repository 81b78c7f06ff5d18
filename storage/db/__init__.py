"""Engines, transactions, checkpoints, backups and PostgreSQL coordination."""
