# Write the cliques of k vertices to output=FILE, up to limit
_target_: gpm.list_cliques
_columns_: gpm.experiments.tasks.patterns.clique_columns
_shards_: listing
k: 4
limit: null
