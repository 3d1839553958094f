# Count the cliques of k vertices: in all, or per=vertex
_target_: gpm.count_cliques
_shards_: count
_published_: {triangles: {k: 3}, cliques-4: {k: 4}, cliques-5: {k: 5}}
k: 4
per: null
