# Write the maximal cliques to output=FILE, up to limit
_target_: gpm.list_maximal_cliques
_shards_: listing
min_size: 1
limit: null
