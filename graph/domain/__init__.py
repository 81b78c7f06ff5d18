"""Orders, tickets, actions and their rules, as plain types and pure functions."""
