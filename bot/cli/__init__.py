"""The `deskhand` command.

Each command imports its dependencies inside its function, so that `--help` starts fast. The docstring of a command's
function is its help text.
"""
