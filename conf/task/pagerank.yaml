# Score every vertex by PageRank
_target_: gpm.pagerank
_unit_: (sum of the scores)
damping: null
personalization: null
