# Count the embeddings of random queries of walk vertices, under so many seeded labels
_target_: gpm.experiments.sampling.count_queries
_unit_: embeddings
_total_: false  # Drawing the labels and queries is no part of the job.
walk: 4
labels: 16
queries: 5
