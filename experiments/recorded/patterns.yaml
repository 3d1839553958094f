# Patterns, motifs and labelled queries. Where no rival finished, two of our plans gave the answer, or for the 6-cycles
# the trace formula. The yeast graph and its queries are from SNUCSE-CTA/FaSTest. gMatch's times include its filtering.
repositories:
  PARSEC: researchgroup-zx93920/BEEP@3eca170387d9bbc1327d6e604994f69c4ffeee7b
  BEEP: researchgroup-zx93920/BEEP@3eca170387d9bbc1327d6e604994f69c4ffeee7b
  RPS: guowentian/SubgraphMatchGPU@984be6b7920fe2c5e228488ac08c1d166885e468
  PBE: guowentian/SubgraphMatchGPU@984be6b7920fe2c5e228488ac08c1d166885e468
  T-DFS: lyuheng/tdfs@4af3d9a0eb53ea762879a4207316be975170abdb
  gMatch: w20chen/gMatch@8acf4e52e1b1f125f9471c9455ffd7c70aace729
jobs:
  subgraphs:
    settings: {task: subgraphs}
    cases:
      - settings: {data: loc-gowalla, task.pattern: house}
        answer: 24991958764
        ms: {GraphSet (generated-degsorted): 45.42, PBE (pbe): 118.2, Fringe-SGC (degsort): 1044, T-DFS (degsort): 4058}
      - settings: {data: loc-gowalla, task.pattern: cycle5}
        answer: 12932239231
        ms: {G2Miner (list-degsorted): 1026}
      - settings: {data: fb100-Cornell5, task.pattern: house}
        answer: 90566753780
        ms: {GraphSet (generated-degsorted): 114.4, PBE (pbe): 401.6, Fringe-SGC (degsort): 541.2}
      - settings: {data: fb100-Cornell5, task.pattern: cycle5}
        answer: 44318468427
        ms: {G2Miner (list-degsorted): 3877}
      - settings: {data: social-18, task.pattern: house}
        answer: 390141445012
        ms: {GraphSet (generated-degsorted): 830.8, PBE (pbe): 2340, Fringe-SGC (degsort): 7160}
      - settings: {data: social-18, task.pattern: cycle5}
        answer: 243973538115
        ms: {}
      - settings: {data: social-21, task.pattern: diamond}
        answer: 14507509823
        ms: {G2Miner (count-degsorted): 46.35, Fringe-SGC (degsort): 63.02, GraphSet (generated-degsorted): 94.38, T-DFS (degsort): 747.8, RPS (rps): 2167}
      - settings: {data: social-21, task.pattern: cycle4}
        answer: 19280329439
        ms: {G2Miner (list-degsorted): 994.3, GraphSet (generated-degsorted): 3206}
      - settings: {data: kron-20, task.pattern: diamond}
        answer: 381367554816
        ms: {G2Miner (count-degsorted): 69.94, GraphSet (generated-degsorted): 70.57}
      - settings: {data: kron-20, task.pattern: cycle4}
        answer: 452053873290
        ms: {G2Miner (list-degsorted): 8472}
      - settings: {data: fb100-Cornell5, task.pattern: cycle4}
        answer: 427509564
        ms: {G2Miner (list-degsorted): 17.46, GraphSet (generated-degsorted): 54.27, T-DFS (degsort): 150.1, PBE (pbe): 209.9, Fringe-SGC (degsort): 268.6}
      - settings: {data: fb100-Cornell5, task.pattern: k6e}
        answer: 20656092674
        ms: {PARSEC (hybrid): 86.91, BEEP (sgm): 327.1, T-DFS (degsort): 933.8}
      - settings: {data: fb100-Cornell5, task.pattern: k5e}
        answer: 2978218692
        ms: {PARSEC (hybrid): 24.8, Fringe-SGC (degsort): 32.95, BEEP (sgm): 48.98, T-DFS (degsort): 153.2, RPS (rps): 1138}
      - settings: {data: social-18, task.pattern: k5e}
        answer: 3481490467
        ms: {BEEP (sgm): 169.2, Fringe-SGC (degsort): 294, T-DFS (degsort): 340.4, PARSEC (hybrid): 385.9, RPS (rps): 3180}
      - settings: {data: fb100-Cornell5, task.pattern: diamond}
        answer: 424965628
        ms: {Fringe-SGC (degsort): 1.367, PARSEC (hybrid): 18.38, RPS (rps): 52.68, T-DFS (degsort): 53.97}
      - settings: {data: fb100-Cornell5, task.pattern: fan3}
        answer: 51862642272
        ms: {Fringe-SGC (degsort): 37.38, PARSEC (hybrid): 80.6, T-DFS (degsort): 2640, RPS (rps): 2965}
      - settings: {data: fb100-Cornell5, task.pattern: wheel4}
        answer: 6206797656
        ms: {BEEP (sgc): 290.5, Fringe-SGC (degsort): 481.4, PARSEC (hybrid): 507.8, T-DFS (degsort): 790.3, RPS (rps): 1093}
      - settings: {data: fb100-Cornell5, task.pattern: sun3}
        answer: 1341596895912
        ms: {Fringe-SGC (degsort): 37.87}
      - settings: {data: fb100-Cornell5, task.pattern: wheel5}
        answer: 356143159412
        ms: {}
      - settings: {data: fb100-Cornell5, task.pattern: prism}
        answer: 389887735771
        ms: {}
      - settings: {data: loc-gowalla, task.pattern: wheel4}
        answer: 741280653
        ms: {T-DFS (degsort): 213.7, RPS (rps): 222.2, BEEP (sgc): 406.4, PARSEC (hybrid): 433, Fringe-SGC (degsort): 876.4}
      - settings: {data: loc-gowalla, task.pattern: wheel5}
        answer: 32947389443
        ms: {}
      - settings: {data: social-18, task.pattern: wheel4}
        answer: 12571679584
        ms: {BEEP (sgc): 2479, T-DFS (degsort): 2645, PARSEC (hybrid): 2846, RPS (rps): 4188}
      - settings: {data: social-18, task.pattern: sun3}
        answer: 1979665063026
        ms: {Fringe-SGC (degsort): 309.8}
      - settings: {data: social-21, task.pattern: wheel4}
        answer: 96479597236
        ms: {}
      - settings: {data: wiki-Vote, task.pattern: cycle6}
        answer: 569358731880
        ms: {}
        time_limit: 2
  motifs:
    settings: {task: motifs}
    cases:
      - settings: {data: fb100-Cornell5, task.size: 4}
        answer: {star3: 17917372411, path4: 15995839990, tailed_triangle: 2863277802, cycle4: 112011596, diamond: 206030308, clique4: 36489220}
        ms: {G2Miner (formula-degsorted): 63.38}
      - settings: {data: social-18, task.size: 4}
        answer: {star3: 2258446078182, path4: 255190973582, tailed_triangle: 35645205019, cycle4: 1065345987, diamond: 1163994667, clique4: 126599056}
        ms: {G2Miner (formula-degsorted): 147.2}
  embeddings:
    settings: {task: embeddings}
    cases:
      - settings: {data: yeast, task.pattern: query_dense_8_1.graph}
        answer: 149616
        ms: {gMatch (bitmap): 1.59}
      - settings: {data: yeast, task.pattern: query_dense_8_3.graph}
        answer: 24
        ms: {gMatch (bitmap): 1.90}
      - settings: {data: yeast, task.pattern: query_dense_16_1.graph}
        answer: 222777
        ms: {gMatch (bitmap): 2.69}
      - settings: {data: yeast, task.pattern: query_dense_16_3.graph}
        answer: 9365
        ms: {gMatch (bitmap): 2.04}
      - settings: {data: yeast, task.pattern: query_sparse_8_1.graph}
        answer: 295343
        ms: {gMatch (bitmap): 1.94}
      - settings: {data: yeast, task.pattern: query_sparse_8_3.graph}
        answer: 3350866
        ms: {gMatch (bitmap): 4.62}
      - settings: {data: yeast, task.pattern: query_sparse_16_1.graph}
        answer: 2041268
        ms: {gMatch (bitmap): 4.07}
      - settings: {data: yeast, task.pattern: query_sparse_16_3.graph}
        answer: 88768
        ms: {gMatch (bitmap): 2.26}
