"""Graphs: reading, cleaning, ordering and indexing."""
