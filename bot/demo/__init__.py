"""`deskhand demo`: runs the real bot against the sandbox, and serves a web page to chat with it."""
