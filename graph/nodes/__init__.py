"""The nodes of the support graph. Each routes by the `Command` that it returns or by one edge, never by both."""
