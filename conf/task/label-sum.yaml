# @package _global_
# Propagate labels over the ids from 0 up, and sum them
read:
  _target_: gpm.experiments.tasks.labels.read
task:
  _target_: gpm.experiments.tasks.labels.label_sum
  rounds: 20
