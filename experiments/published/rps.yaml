system: RPS
table: as run by Wang et al. for SMOG, HPEC 2023, from a log in its repository
source: mengziheng/Gpu-SubgraphIsomorphism:result/rps&&gunrock/rps_result.txt
code: guowentian/SubgraphMatchGPU@984be6b7920fe2c5e228488ac08c1d166885e468
hardware: A100 40 GB
settings: {task: subgraphs, task.induced: null}
metric: search
unit: ms
note: RPS's times leave out writing its results.
fields: [data, task.pattern]
columns:
  time: {}
rows:
  - [cit-Patents, cycle4, 465.486]
  - [cit-Patents, diamond, 95.1378]
  - [cit-Patents, clique4, 121.615]
  - [cit-Patents, eared_k4, 275.073]
  - [cit-Patents, clique5, 170.02]
