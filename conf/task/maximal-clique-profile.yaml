# Count the maximal cliques by size
_target_: gpm.maximal_clique_profile
min_size: 1
