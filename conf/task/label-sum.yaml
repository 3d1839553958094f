# Propagate labels over the ids from 0 up, and sum them
_target_: gpm.experiments.labels.label_sum
rounds: 20
