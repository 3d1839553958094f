# Count the mappings of a pattern into the graph
_target_: gpm.count_embeddings
_shards_: count
_unit_: embeddings
pattern: diamond
induced: null
