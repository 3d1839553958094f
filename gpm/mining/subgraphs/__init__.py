"""Counting and listing the matches of a pattern."""
