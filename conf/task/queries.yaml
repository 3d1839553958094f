# Count the embeddings of random queries of walk vertices, under so many seeded labels
_target_: gpm.experiments.tasks.sampling.count_queries
_prepare_: gpm.experiments.tasks.sampling.draw_queries
_unit_: embeddings
walk: 4
labels: 16
queries: 5
