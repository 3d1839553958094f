# Count the maximal cliques by size
_target_: gpm.maximal_clique_profile
_shards_: count
min_size: 1
