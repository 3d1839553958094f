"""Triangles and cliques."""
