"""The decision layer: domain types, the support graph and draft verification. It only reads, through ports."""
