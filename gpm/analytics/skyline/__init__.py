"""Skylines: the rows of a table that no other row dominates."""
