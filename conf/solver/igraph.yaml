# igraph on the host, where it is installed.
_target_: gpm.experiments.baselines.Igraph
_package_: igraph
_runs_on_: the host's CPU
