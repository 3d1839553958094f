# The reference suite: each case's answer, and the search time in milliseconds of every program that gave it.
format: 1
device: NVIDIA H100 80GB HBM3
comparable: H100
method: >-
  Rivals were recorded on one NVIDIA H100 80GB HBM3 with CUDA 13.0, on 2027-01-02. Each is its authors' public code,
  patched to build for sm_90, in the best of the settings tried (up to eight; sixteen for WeTriC), one run each. Most
  time a first launch, so figures under about 10 ms are rough. Their times leave out file reading, upload, ordering
  and indexing; GraphSet's also leaves out building its bit matrices. For PARSEC, BEEP, RPS and PBE it is their own
  search timer. Where none finished, the two to five that were tried ran past 9 to 17 s or out of memory.
repositories:
  TRUST: wzbxpy/TRUST
  WeTriC: jeffreyspaan/wedge-parallel-triangle-counting
  G2Miner: chenxuhao/GraphMiner
  KCGPU: ssmoha7/KCGPU
  GraphSet: sth1997/GraphSet
  PivotScale: ucsc-vama/pivotscale
  RDMCE: MakiyamaIzuki/RDMCE
  mce-gpu: yen-hsiang-chang/mce-gpu
  PARSEC: researchgroup-zx93920/BEEP
  BEEP: researchgroup-zx93920/BEEP
  RPS: guowentian/SubgraphMatchGPU
  PBE: guowentian/SubgraphMatchGPU
  T-DFS: lyuheng/tdfs
jobs:
  triangles:
    settings: {task: triangles}
    cases:
      - settings: {data: web-cnr-2000}
        answer: 20977629
        ms: {TRUST (b264-chunk1): 0.324, G2Miner (base-degsorted): 0.572}
      - settings: {data: kron-20}
        answer: 423671824
        ms: {WeTriC (sweep): 5.08, TRUST (b264-chunk1): 14.51, G2Miner (base-degsorted): 14.65}
      - settings: {data: social-21}
        answer: 313259878
        ms: {TRUST (b264-chunk1): 9.887, WeTriC (sweep): 13.03, G2Miner (base-degsorted): 18.03}
      - settings: {data: kron-22}
        answer: 2111857220
        ms: {WeTriC (sweep): 34.06, G2Miner (base): 87.26, TRUST (b264-chunk8): 90.77}
  cliques:
    settings: {task: cliques}
    cases:
      - settings: {data: facebook_combined, task.k: 7}
        answer: 101416510158
        ms: {KCGPU (edge-degen-o2): 398}
      - settings: {data: fb100-Cornell5, task.k: 8}
        answer: 17391381282
        ms: {KCGPU (edge-degen-p1): 220.8}
      - settings: {data: soc-Epinions1, task.k: 7}
        answer: 104164178
        ms: {KCGPU (edge-degen-o2): 8.113, GraphSet (bitmap): 297.7}
      - settings: {data: web-cnr-2000, task.k: 5}
        answer: 1252511081
        ms: {KCGPU (node-degen-o1): 7.922, GraphSet (bitmap): 11.06}
      - settings: {data: kron-18, task.k: 5}
        answer: 55005061877
        ms: {KCGPU (edge-degen-o4): 112.5, GraphSet (bitmap): 366.1}
      - settings: {data: kron-20, task.k: 4}
        answer: 17016410101
        ms: {GraphSet (bitmap): 31.74, KCGPU (node-degen-o4): 46.19, G2Miner (base): 246.9}
      - settings: {data: kron-20, task.k: 5}
        answer: 626437612056
        ms: {KCGPU (edge-degen-o4): 866.8, GraphSet (bitmap): 3402}
      - settings: {data: social-21, task.k: 4}
        answer: 987717087
        ms: {GraphSet (bitmap): 18.76, KCGPU (node-degen-o4): 47.58, G2Miner (base): 93.04}
      - settings: {data: social-21, task.k: 6}
        answer: 570931677
        ms: {KCGPU (node-degen-o1): 108.6, GraphSet (bitmap): 707.4}
      - settings: {data: kron-22, task.k: 4}
        answer: 124059641554
        ms: {KCGPU (node-degen-o8): 282.5, G2Miner (base): 1689}
  cliques-pivot:
    settings: {task: cliques, plan.method: pivot}
    cases:
      - settings: {data: ca-HepPh, task.k: 10}
        answer: 138497326074960447
        ms: {KCGPU (node-degen-p1): 2.787, PivotScale (16 CPU cores): 36.64}
      - settings: {data: soc-Epinions1, task.k: 10}
        answer: 453092709
        ms: {KCGPU (edge-degen-p1): 60.92, PivotScale (16 CPU cores): 130.4}
      - settings: {data: fb100-Cornell5, task.k: 10}
        answer: 153796759473
        ms: {KCGPU (edge-degen-p1): 240.4, PivotScale (16 CPU cores): 1399}
      - settings: {data: web-cnr-2000, task.k: 10}
        answer: 26807848075165
        ms: {KCGPU (node-degen-p1): 5.897, PivotScale (16 CPU cores): 112.1}
      - settings: {data: social-21, task.k: 10}
        answer: 32237
        ms: {KCGPU (edge-degen-p1): 541.3}
  maximal-cliques:
    settings: {task: maximal-cliques, task.min_size: 2}
    cases:
      - settings: {data: soc-Epinions1}
        answer: 1775065
        ms: {RDMCE (edge): 16.4, mce-gpu (l1-px): 22.05}
      - settings: {data: fb100-Cornell5}
        answer: 11200870
        ms: {RDMCE (edge): 78.79, mce-gpu (l1-px): 103.5}
      - settings: {data: facebook_combined}
        answer: 869325383
        ms: {RDMCE (edge): 2844}
      - settings: {data: p_hat300-2}
        answer: 79917408
        ms: {RDMCE (edge): 244.2, mce-gpu (l1-px): 707.2}
      - settings: {data: web-cnr-2000}
        answer: 1425378
        ms: {mce-gpu (l1-px): 12.5, RDMCE (vertex): 21.78}
      - settings: {data: social-21}
        answer: 319033233
        ms: {RDMCE (vertex): 880.7, mce-gpu (l1-px): 1174}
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
  motifs:
    settings: {task: motifs}
    cases:
      - settings: {data: fb100-Cornell5, task.size: 4}
        answer: {star3: 17917372411, path4: 15995839990, tailed_triangle: 2863277802, cycle4: 112011596, diamond: 206030308, clique4: 36489220}
        ms: {G2Miner (formula-degsorted): 63.38}
      - settings: {data: social-18, task.size: 4}
        answer: {star3: 2258446078182, path4: 255190973582, tailed_triangle: 35645205019, cycle4: 1065345987, diamond: 1163994667, clique4: 126599056}
        ms: {G2Miner (formula-degsorted): 147.2}
