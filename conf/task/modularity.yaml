# @package _global_
# Propagate labels, and give the modularity of the communities
read:
  _target_: gpm.experiments.tasks.labels.read
task:
  _target_: gpm.experiments.tasks.labels.modularity
  rounds: 20
  gamma: null
