# The settings of one job. docs/command.md and docs/sweeps.md describe each.
defaults:
  - _self_
  - task: cliques
  - plan: auto
  - solver: gpm
  - logger: offline
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

data: kron-7
read:
  _target_: gpm.load
  format: null
  encoding: null
  network: null
  columns: null
  directed: null
  num_vertices: null
  labels: null
output: null
overwrite: false
expect: null
check: ${gpm.in_sweep:true,false}
checkpoint: true
checkpoint_seconds: 30

repeats: ${gpm.in_sweep:5,0}
repeat_seconds: 10
time_limit: null
total: false
counters: false

results: results
name: runs
retry: false
fetch: false
gpus: 1
objective: search

# What a preset fills in.
size: default
sweep: {}
smoke: {}
paper: {}
cases: {}
case: null
tune: null
report:
  title: null
  rows: null
  columns: null
  baseline: null
  metrics: null
  figure: null
  x: null
  rivals: null
  paper: null
  plot: null
  width: null
  height: null
  scale: null
  labels: null

hydra:
  output_subdir: null
  run:
    dir: ${results}/${name}
  sweep:
    dir: ${results}/${name}
    subdir: .
  sweeper:
    params: ${gpm.swept:${size}}
