system: mce-gpu
table: Almasri, Chang et al., PACT 2023, chart data of slide 27 of the talk
source: ielhajj/ielhajj.github.io:publications/slides/slides-mce-gpu-pact23.pptx
code: yen-hsiang-chang/mce-gpu@44ef6e034e39660c77c31eee475455a16af470e1
hardware: V100 32 GB
settings: {task: maximal-cliques, task.min_size: 1, plan.parallel: vertex}
metric: total
unit: speed-up
note: >-
  The slide gives speed-ups over a CPU program, order included; here they are divided by the first column. Ours
  rebalances between rounds, in place of a worker list.
fields: [data]
columns:
  no worker list: {plan.rebalance: false}
  worker list: {plan.rebalance: true}
findings:
  - {claim: Load balancing pays, better: worker list, than: no worker list}
rows:
  - [wiki-Talk, 1.57, 2.9]
  - [as-skitter, 1.96, 3.7]
  - [socfb-B-anon, 3.75, 3.6]
  - [soc-pokec-relationships, 2.76, 2.6]
  - [wiki-topcats, 2.41, 2.4]
  - [soc-livejournal, 2.24, 6.2]
  - [com-orkut, 1.96, 3.7]
  - [soc-sinaweibo, 1.96, 3.3]
  - [aff-orkut-user2groups, 10.2, 10.2]
  - [web-ClueWeb09-50m, 5, 6]
  - [wiki-link, 3.13, 3.1]
  - [com-friendster, 5.77, 5.9]
