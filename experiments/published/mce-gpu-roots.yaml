system: mce-gpu
table: Almasri, Chang et al., PACT 2023, Table 4, and Table 1 for the CPU
source: yen-hsiang-chang/yen-hsiang-chang.github.io:content/pdf/2023pact.pdf and yen-hsiang-chang/mce-gpu:table.py
code: yen-hsiang-chang/mce-gpu@44ef6e034e39660c77c31eee475455a16af470e1
hardware: V100 32 GB
settings: {task: maximal-cliques, task.min_size: 1}
metric: search
unit: s
note: >-
  L1 and L2 start from vertices and from edges; IP and IPX induce the subgraph on P, and on P and X. Their times leave
  out the degeneracy order. CPU is the program of Blanusa et al. on 96 Skylake threads, order included.
answers: maximal-cliques
fields: [data]
columns:
  CPU: null
  L1+IP: {plan.parallel: vertex, plan.matrix: p}
  L1+IPX: {plan.parallel: vertex, plan.matrix: px}
  L2+IP: {plan.parallel: edge, plan.matrix: p}
  L2+IPX: {plan.parallel: edge, plan.matrix: px}
findings:
  - {claim: First-level subtrees are faster with IP, better: L1+IP, than: L2+IP}
  - {claim: Each of IP and IPX is the faster on some graphs, better: L1+IP, than: L1+IPX, mixed: true}
rows:
  - [wiki-Talk, 4, 1.14, 1.74, 1.10, 1.48]
  - [as-skitter, 3, 0.58, 0.70, 0.80, 0.66]
  - [socfb-B-anon, 2, 0.25, 0.22, 0.42, 0.36]
  - [soc-pokec-relationships, 1, 0.21, 0.21, 0.30, 0.31]
  - [wiki-topcats, 2, 0.60, 1.85, 0.74, 1.99]
  - [soc-livejournal, 5, 0.52, 0.44, 1.10, 0.65]
  - [com-orkut, 93, 22.10, 18.68, 29.29, 16.98]
  - [soc-sinaweibo, 54, 12.20, 13.05, 15.80, 11.39]
  - [aff-orkut-user2groups, 147, 8.16, 11.82, 9.31, 12.18]
  - [web-ClueWeb09-50m, 90, 6.70, 9.77, 15.10, 11.35]
  - [wiki-link, 109, 24.67, out of memory, 29.76, out of memory]
  - [com-friendster, 380, 44.64, 33.41, 58.16, 39.17]
