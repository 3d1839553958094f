# Write the cliques of k vertices to output=FILE, up to limit
_target_: gpm.list_cliques
_shards_: listing
k: 4
limit: null
