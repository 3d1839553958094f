"""Dominance between the rows of a table."""
