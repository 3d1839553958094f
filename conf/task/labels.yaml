# @package _global_
# Propagate labels; with gamma, by the layered rule, and with rule, by your own
read:
  _target_: gpm.experiments.tasks.labels.read
task:
  _target_: gpm.experiments.tasks.labels.labels
  _communities_: true
  rounds: 20
  gamma: null
  rule: null
