"""Estimating the matches of a pattern by sampling."""
