"""Parses orders from tables: CSV files, spreadsheets and SQL results."""
