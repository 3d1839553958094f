system: KCGPU
table: Almasri et al., ICS 2022, chart data of slide 6 of the talk
source: ielhajj/ielhajj.github.io:publications/slides/slides-k-clique-ics22-short.pptx
code: ssmoha7/KCGPU@314ac6d41fbe6582c2a258c2094c67ec1aa47116
hardware: a GPU that the talk does not name (its code is built for sm_70)
settings: {task: cliques, task.per: null}
metric: total
unit: s
note: >-
  ARB-COUNT and Pivoter ran on a CPU. By a second-hand account, the paper's times include preprocessing and its
  limit was five hours.
fields: [data, task.k]
columns:
  ARB-COUNT: null
  Pivoter: null
  orientation: {plan.method: orient}
  pivoting: {plan.method: pivot}
findings:
  - {claim: Orientation is faster for k up to 6, better: orientation, than: pivoting, where: [4, 5, 6]}
  - {claim: Pivoting wins from some k on, better: pivoting, than: orientation, crossover: true}
rows:
  - [as-skitter, 4, 0.6, 20.9, 0.034, 0.459]
  - [as-skitter, 5, 0.67, 22.54, 0.069, 0.721]
  - [as-skitter, 6, 1.24, 25.3, 0.245, 1.01]
  - [as-skitter, 7, 5.73, 27.14, 1.434, 1.269]
  - [as-skitter, 8, 28.38, 27.46, 9.531, 1.585]
  - [as-skitter, 9, 158.45, 28.45, 68.221, 1.835]
  - [as-skitter, 10, 854.87, 28.45, 474.785, 1.777]
  - [as-skitter, 11, 4158.53, 28.45, 2997.385, 1.778]
  - [com-dblp, 4, 0.1, 2.88, 0.008, 0.109]
  - [com-dblp, 5, 0.13, 2.88, 0.016, 0.109]
  - [com-dblp, 6, 0.3, 2.88, 0.042, 0.109]
  - [com-dblp, 7, 2.05, 2.88, 0.545, 0.109]
  - [com-dblp, 8, 24.06, 2.88, 9.031, 0.109]
  - [com-dblp, 9, 281.39, 2.88, 139.046, 0.109]
  - [com-dblp, 10, 2981.74, 2.88, 2262.99, 0.109]
  - [com-dblp, 11, timeout, 2.88, timeout, 0.109]
  - [com-orkut, 4, 3.1, 292.35, 0.426, 8.83]
  - [com-orkut, 5, 4.94, 385.04, 1.014, 13.869]
  - [com-orkut, 6, 12.57, 462.05, 3.506, 17.229]
  - [com-orkut, 7, 42.09, 517.29, 11.719, 20.331]
  - [com-orkut, 8, 150.87, 559.75, 45.319, 26.137]
  - [com-orkut, 9, 584.39, 598.88, 212.912, 33.644]
  - [com-orkut, 10, 2315.89, 647.18, 1002.165, 39.957]
  - [com-orkut, 11, 8843.51, 647.18, 4421.597, 48.101]
  - [com-friendster, 4, 109.46, null, 10.215, 44.897]
  - [com-friendster, 5, 111.75, null, 11.796, 53.874]
  - [com-friendster, 6, 115.52, null, 17.22, 63.874]
  - [com-friendster, 7, 139.98, null, 45.697, 66.544]
  - [com-friendster, 8, 300.62, null, 99.866, 67.064]
  - [com-friendster, 9, 1796.12, null, 803.53, 71.404]
  - [com-friendster, 10, 16836.41, null, 12775.67, 71.051]
  - [com-friendster, 11, timeout, null, timeout, 71.448]
  - [com-lj, 4, 1.77, 268.06, 0.104, 10.864]
  - [com-lj, 5, 7.52, 1475.99, 0.943, 68.966]
  - [com-lj, 6, 258.46, 7816.13, 23.792, 379.88]
  - [com-lj, 7, 10733.21, timeout, 1077.66, 1639.537]
  - [com-lj, 8, timeout, timeout, timeout, 6850.989]
