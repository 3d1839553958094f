# @package _global_
# The rows of a table that are not in its skyline, each beside a row that dominates it
data: anti-300-4
read:
  _target_: gpm.load_table
  sheet: null
  decimal: null
task:
  _target_: gpm.experiments.tasks.skylines.dominated_by
  _unit_: rows
  k: null
  sense: null
  weights: null
  threshold: null
  by: null
  missing: null
