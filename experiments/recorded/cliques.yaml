# Triangles and cliques. mcp-gpu's times leave out its 40 to 280 ms of ordering, heuristic and reduction.
repositories:
  TRUST: wzbxpy/TRUST@90845c6df63673569c7cb87aaa8c8499023d83a0
  WeTriC: jeffreyspaan/wedge-parallel-triangle-counting@92083d7237b92682f5daf955ac5a7bc2e2c29b3b
  G2Miner: chenxuhao/GraphMiner@2a76e3f612e40e46a821d603ca11d10fcbc63ddd
  KCGPU: ssmoha7/KCGPU@314ac6d41fbe6582c2a258c2094c67ec1aa47116
  GraphSet: sth1997/GraphSet@3bc6e6b9e2e0f61ba799a9c25cab96a9da6b4dc8
  PivotScale: ucsc-vama/pivotscale@10753d685e79a71ab2e85a7ab456250972a06a3a
  RDMCE: MakiyamaIzuki/RDMCE@59452dcfbcdc8dabf41abef277ef3e240248ee0c
  mce-gpu: yen-hsiang-chang/mce-gpu@44ef6e034e39660c77c31eee475455a16af470e1
  mcp-gpu: salvatore-dimartino/mcp-gpu@62708c588219cc4d176ef55bbce9e5a21ad8c6d2
  MC-BRB: LijunChang/MC-BRB@26da8438b9a066e1187f1509f9dc1a5b917edfaa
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
      - settings: {data: BioGrid-All, task.k: 5}
        answer: 659051781
        ms: {KCGPU (edge-degen-o4): 14.47}
      - settings: {data: reactome, task.k: 5}
        answer: 2993587390
        ms: {KCGPU (edge-degen-o4): 6.134}
      - settings: {data: panama, task.k: 5}
        answer: 10666200
        ms: {KCGPU (edge-degen-o4): 0.468}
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
      - settings: {data: BioGrid-All, task.k: 10}
        answer: 4269893539387
        ms: {KCGPU (edge-degen-p1): 958.1}
      - settings: {data: panama, task.k: 10}
        answer: 135418479715
        ms: {KCGPU (node-degen-p1): 0.344}
      - settings: {data: reactome, task.k: 10}
        answer: 6012058607834514
        ms: {}
        time_limit: 2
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
      - settings: {data: BioGrid-All}
        answer: 128494460
        ms: {RDMCE (edge): 342.5, mce-gpu (l2-px): 508.9}
      - settings: {data: panama}
        answer: 648797
        ms: {mce-gpu (l2-px): 3.018, RDMCE (vertex): 6.248}
      - settings: {data: reactome}
        answer: 5032734179236589
        ms: {}
        time_limit: 2
  maximum-clique:
    settings: {task: maximum-clique}
    cases:
      - settings: {data: brock200_1}
        answer: 21
        ms: {mcp-gpu (psanse): 15.89}
      - settings: {data: keller4}
        answer: 11
        ms: {mcp-gpu (psanse): 6.4}
      - settings: {data: p_hat300-2}
        answer: 25
        ms: {mcp-gpu (psanse): 8.13}
      - settings: {data: gnp-1000-0.5}
        answer: 15
        ms: {mcp-gpu (psanse-x): 2516}
      - settings: {data: facebook_combined}
        answer: 69
        ms: {mcp-gpu (reduce): 7.58}
      - settings: {data: kron-16}
        answer: 66
        ms: {mcp-gpu (psanse-x): 29.41}
      - settings: {data: reactome}
        answer: 112
        ms: {MC-BRB (one CPU core): 5.14}
        time_limit: 2
  truss:
    settings: {task: max-truss}
    cases:
      - settings: {data: fb100-Cornell5}
        answer: 48
        ms: {AccTD (peeling): 327.5}
      - settings: {data: loc-gowalla}
        answer: 29
        ms: {AccTD (peeling): 71.3}
