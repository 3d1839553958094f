# Propagate labels; with gamma, by the layered rule
_target_: gpm.experiments.labels.labels
rounds: 20
gamma: null
