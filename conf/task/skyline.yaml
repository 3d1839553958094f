# @package _global_
# The rows of a table that no other k-dominates; sense='{COLUMN:max,...}'
data: anti-300-4
read:
  _target_: gpm.load_table
  sheet: null
  decimal: null
task:
  _target_: gpm.experiments.tasks.skylines.skyline
  _unit_: rows
  k: null
  sense: null
  weights: null
  threshold: null
  at_least: null
  top: null
  by: null
  missing: null
