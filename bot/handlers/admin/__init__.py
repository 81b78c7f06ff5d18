"""The handlers of the admins' commands and buttons."""
