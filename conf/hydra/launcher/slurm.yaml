# Each job of a sweep on one GPU of a Slurm cluster. Add hydra.launcher.partition=NAME, and any other field of submitit's.
defaults:
  - submitit_slurm

name: gpm
gres: gpu:1
cpus_per_task: 4
mem_gb: 32
timeout_min: 240
max_num_timeout: 10  # A job that runs out of time is queued again, and goes on from its checkpoint.
array_parallelism: 16
additional_parameters:
  requeue: true  # A preempted job is queued again, also on a cluster where that is not the default.
