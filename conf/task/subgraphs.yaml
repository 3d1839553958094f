# Count the occurrences of a pattern, each once: in all, per=vertex or per=edge
_target_: gpm.count_subgraphs
_prepare_: gpm.experiments.tasks.patterns.read_pattern
_shards_: count
_unit_: subgraphs
_published_:
  bowtie: {pattern: bowtie}
  braced_k23: {pattern: braced_k23}
  cycle4: {pattern: cycle4}
  cycle5: {pattern: cycle5}
  diamond: {pattern: diamond}
  eared_k4: {pattern: eared_k4}
  house: {pattern: house}
  k5e: {pattern: k5e}
  wheel4: {pattern: wheel4}
  cliques-4: {pattern: clique4}
  cliques-5: {pattern: clique5}
pattern: diamond
induced: null
labels: null  # Such as [person,[shop,bank],'*'].
edge_labels: null
anchors: null  # Such as {0:[ann,bo]}.
per: null
