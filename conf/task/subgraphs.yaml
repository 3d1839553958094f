# Count the occurrences of a pattern, each once
_target_: gpm.count_subgraphs
_prepare_: gpm.experiments.tasks.patterns.read_pattern
_shards_: count
_unit_: subgraphs
pattern: diamond
induced: null
