# Write the edges of the k-core to output=FILE; without k, of the innermost core
_target_: gpm.experiments.tasks.cores.k_core
_columns_: gpm.experiments.tasks.cores.edge_columns
_unit_: edges
k: null
