# Count the cliques of k vertices: in all, per=vertex or per=edge
_target_: gpm.count_cliques
_shards_: count
_published_:
  triangles: {k: 3}
  cliques-4: {k: 4}
  cliques-5: {k: 5}
  cliques-6: {k: 6}
  cliques-7: {k: 7}
  cliques-8: {k: 8}
  cliques-9: {k: 9}
  cliques-10: {k: 10}
  cliques-11: {k: 11}
  cliques-12: {k: 12}
k: 4
per: null
