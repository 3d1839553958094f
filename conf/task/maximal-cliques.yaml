# Count the maximal cliques of at least min_size vertices
_target_: gpm.count_maximal_cliques
_shards_: count
_published_: {maximal-cliques: {min_size: 1}}
min_size: 1
