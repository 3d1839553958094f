"""Patterns, their symmetries and the plans that match them. Plain Python: nothing here touches a tensor."""
