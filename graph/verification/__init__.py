"""Deterministic checks of a draft against its evidence, which run before the verifying model."""
