# Count the induced subgraphs of each shape of 3, 4 or 5 vertices; on a directed graph, size=3 is the triad census
_target_: gpm.count_motifs
_shards_: count
_unit_: (induced subgraphs)
size: 4
