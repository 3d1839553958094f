# Keep personalized PageRank while a window slides over a graph's shuffled edges
_target_: gpm.experiments.tasks.ppr.slide
_unit_: (sum of the scores)
_total_: false  # The task times its own batches, which loading is no part of.
window: null
batch: null
batches: 20
source: null
target: null
rank: null
alpha: null
eps: null
sink: null
method: null
