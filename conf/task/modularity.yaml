# @package _global_
# Propagate labels, and give the modularity of the communities
read:
  _target_: gpm.experiments.tasks.labels.read
task:
  _target_: gpm.experiments.tasks.labels.modularity
  _tolerance_: 1.0e-9
  rounds: 20
  gamma: null
  rule: null
