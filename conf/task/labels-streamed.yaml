# @package _global_
# Propagate labels with room for a share of the compressed lists
read:
  _target_: gpm.experiments.labels.read
task:
  _target_: gpm.experiments.labels.streamed
  _communities_: true
  rounds: 20
  room: 0.5
