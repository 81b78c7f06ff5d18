"""One OrderSource adapter for each kind of back end, and their HTTP client."""
