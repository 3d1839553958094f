# Count the mappings of a pattern into the graph
_target_: gpm.count_embeddings
_prepare_: gpm.experiments.tasks.patterns.read_pattern
_shards_: count
_unit_: embeddings
pattern: diamond
induced: null
labels: null  # Such as [person,[shop,bank],'*'].
edge_labels: null
anchors: null  # Such as {0:[ann,bo]}.
