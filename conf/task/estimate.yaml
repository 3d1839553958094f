# Estimate the embeddings of a pattern, or of a random query of walk vertices, by sampling
_target_: gpm.experiments.sampling.estimate
_unit_: embeddings
pattern: null
walk: null
dense: null
labels: null
samples: null
seconds: null
error: null
seed: null
