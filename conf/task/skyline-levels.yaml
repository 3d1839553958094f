# @package _global_
# For each row of a table, the smallest k at which it survives
data: anti-300-4
read:
  _target_: gpm.load_table
  sheet: null
  decimal: null
task:
  _target_: gpm.experiments.tasks.skylines.levels
  _unit_: rows
  sense: null
  by: null
  missing: null
