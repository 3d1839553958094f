# Print how a pattern would be counted
_target_: gpm.explain
pattern: diamond
induced: null
