# Propagate labels, and give the modularity of the communities
_target_: gpm.experiments.labels.modularity
rounds: 20
gamma: null
