"""Skylines, label propagation and PageRank."""
