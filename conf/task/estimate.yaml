# Estimate the embeddings of a pattern, or of a random query of walk vertices, by sampling
_target_: gpm.estimate_embeddings
_prepare_: gpm.experiments.tasks.sampling.draw_query
_unit_: embeddings
pattern: null
walk: null
dense: null
labels: null
induced: null
samples: null
seconds: null
error: null
seed: null
