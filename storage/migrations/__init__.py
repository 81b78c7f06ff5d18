"""The Alembic environment and revisions. `storage.db.migrator` runs them."""
