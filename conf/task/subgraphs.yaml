# Count the occurrences of a pattern, each once
_target_: gpm.count_subgraphs
_shards_: count
_unit_: subgraphs
pattern: diamond
induced: null
