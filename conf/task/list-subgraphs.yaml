# Write the occurrences of a pattern to output=FILE, up to limit
_target_: gpm.list_subgraphs
_prepare_: gpm.experiments.tasks.patterns.read_pattern
_columns_: gpm.experiments.tasks.patterns.pattern_columns
_shards_: listing
_unit_: subgraphs
pattern: diamond
induced: null
labels: null  # Such as [person,[shop,bank],'*'].
edge_labels: null
anchors: null  # Such as {0:[ann,bo]}.
limit: null
