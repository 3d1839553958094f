system: gSWORD
table: Ye et al., technical report of 2024, Tables 2 and 3 and Section 6.3
source: Gibyeng/gsword:report/report.pdf
code: Gibyeng/gsword@7e26ef44ce8c1c097f577f27b108a109b8182220
hardware: RTX 2080 Ti
settings: {task: estimate, task.walk: 16, task.samples: 1000000}
metric: search
unit: ms
note: >-
  WJ is WanderJoin and AL is Alley; + adds gSWORD's optimisations to its baseline on the GPU. CPU is G-CARE on a Xeon
  W-2133. The paper's times leave out building the candidates, and ours include it. Ours are for one random-walk query,
  with seeded labels where a graph has none.
fields: [data]
columns:
  CPU WJ: null
  CPU AL: null
  candidates: null
  WJ: {case: wanderjoin}
  WJ+: {case: wanderjoin-inheritance}
  AL: {case: alley}
  AL+: {case: alley-streaming}
steps:
  AL with inheritance: {case: alley-inheritance}
findings:
  - {claim: Inheritance speeds up WanderJoin, better: WJ+, than: WJ, ratio: 3.9}
  - {claim: Inheritance speeds up Alley, better: AL with inheritance, than: AL, ratio: 2.5}
  - {claim: Streaming speeds up Alley further, better: AL+, than: AL with inheritance, ratio: 5.3}
  - {claim: WanderJoin samples faster than Alley, better: WJ+, than: AL+}
rows:
  - [yeast, 2929, 4571, 0.37, 237, 61, 2697, 179]
  - [hprd, 15396, 16711, 0.37, 260, 107, 2768, 361]
  - [wordnet, 6744, 7278, 22.57, 246, 46, 1026, 70]
  - [cit-Patents, 82788, 132309, 52.16, 302, 80, 2281, 107]
  - [com-dblp, 22843, 38219, 0.41, 348, 79, 2880, 205]
  - [com-orkut, 79056, 171921, 646.47, 569, 204, 5912, 639]
  - [eu2005, 46228, 124693, 60.48, 456, 97, 3822, 359]
  - [uk2002, 99296, 223441, 628.65, 1160, 266, 9614, 709]
