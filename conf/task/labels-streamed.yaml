# Propagate labels with room for a share of the compressed lists
_target_: gpm.experiments.labels.streamed
rounds: 20
room: 0.5
