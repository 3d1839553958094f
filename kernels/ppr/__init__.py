"""Dynamic personalized PageRank: lists that change in place, the repair of a batch, and the push."""
