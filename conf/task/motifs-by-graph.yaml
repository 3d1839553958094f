# Count the motifs of many small graphs in one pass; data holds all their edges, and read.labels each vertex's graph
_target_: gpm.experiments.tasks.patterns.motifs_by_graph
_unit_: graphs
size: 4
