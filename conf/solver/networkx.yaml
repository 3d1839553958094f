# networkx on the host, where it is installed.
_target_: gpm.experiments.baselines.Networkx
_package_: networkx
_runs_on_: the host's CPU
