# Print how a pattern would be counted
_target_: gpm.explain
_prepare_: gpm.experiments.tasks.patterns.read_pattern
pattern: diamond
induced: null
