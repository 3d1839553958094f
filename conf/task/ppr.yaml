# Score every vertex by personalized PageRank, from a source or towards a target
_target_: gpm.experiments.tasks.ppr.scores
_prepare_: gpm.experiments.tasks.ppr.choose_root
_unit_: (sum of the scores)
source: null
target: null
rank: null
alpha: null
eps: null
