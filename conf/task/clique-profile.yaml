# Count the cliques of every size in one pass
_target_: gpm.clique_profile
_shards_: count
