# Count the induced subgraphs of each shape of 3 to 6 vertices; on a directed graph, size=3 is the triad census
_target_: gpm.count_motifs
_shards_: count
_unit_: (induced subgraphs)
size: 4
