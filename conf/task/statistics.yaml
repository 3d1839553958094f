# Describe the graph: size, largest degree, degeneracy, triangles
_target_: gpm.experiments.tasks.statistics.describe
