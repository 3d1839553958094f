# @package _global_
# Propagate labels with room for a share of the compressed lists
read:
  _target_: gpm.experiments.tasks.labels.read
task:
  _target_: gpm.experiments.tasks.labels.streamed
  _prepare_: gpm.experiments.tasks.labels.set_room
  _communities_: true
  rounds: 20
  room: 0.5
