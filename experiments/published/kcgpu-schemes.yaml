system: KCGPU
table: Almasri et al., ICS 2022, chart data of slide 7 of the talk
source: ielhajj/ielhajj.github.io:publications/slides/slides-k-clique-ics22-short.pptx
code: ssmoha7/KCGPU@314ac6d41fbe6582c2a258c2094c67ec1aa47116
hardware: a GPU that the talk does not name (its code is built for sm_70)
settings: {task: cliques, task.per: null}
metric: search
unit: speed-up
note: >-
  The slide names no graph, so its figures stand beside each of ours. V is vertex-centric and E edge-centric;
  B adds binary encoding, and S sub-warps.
fields: [task.k]
columns:
  V: {case: vertex}
  VB: {case: vertex-bits}
  VBS: {case: vertex-bits-subwarps}
  E: {case: edge}
  EB: {case: edge-bits}
  EBS: {case: edge-bits-subwarps}
findings:
  - {claim: Binary encoding speeds up the vertex-centric scheme, better: VB, than: V}
  - {claim: Binary encoding speeds up the edge-centric scheme, better: EB, than: E}
  - {claim: Sub-warps speed up the vertex-centric scheme, better: VBS, than: VB}
  - {claim: Sub-warps speed up the edge-centric scheme, better: EBS, than: EB}
  - {claim: Vertex-centric is faster for k up to 5, better: VBS, than: EBS, where: [4, 5]}
  - {claim: Edge-centric wins from some k on, better: EBS, than: VBS, crossover: true}
rows:
  - [4, 1.000, 1.755, 2.216, 0.594, 0.821, 0.855]
  - [5, 1.000, 2.693, 4.928, 1.420, 2.518, 3.389]
  - [6, 1.000, 2.660, 5.878, 2.179, 4.719, 9.871]
  - [7, 1.000, 2.657, 6.639, 3.636, 7.327, 17.031]
  - [8, 1.000, 2.862, 7.738, 5.367, 12.862, 36.205]
  - [9, 1.000, 2.720, 7.879, 5.214, 12.480, 38.886]
