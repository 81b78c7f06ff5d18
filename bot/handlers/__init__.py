"""Entry points for inbox events, by role: each checks access, calls a service and responds."""
