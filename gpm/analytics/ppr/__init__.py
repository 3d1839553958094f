"""Personalized PageRank that keeps up with a changing graph."""
