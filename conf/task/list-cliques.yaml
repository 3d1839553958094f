# Write the cliques of k vertices to output=FILE, up to limit
_target_: gpm.list_cliques
k: 4
limit: null
