"""What a search does at one node of its tree. `kernels/search.py` runs any of these."""
