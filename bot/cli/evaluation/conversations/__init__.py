"""The `deskhand eval conversations` command, with the built-in suite in `suite.json`."""
