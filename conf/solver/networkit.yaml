# networkit on the host, where it is installed.
_target_: gpm.experiments.baselines.Networkit
_package_: networkit
_runs_on_: the host's CPU
