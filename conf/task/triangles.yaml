# Count triangles: in all, per=vertex or per=edge
_target_: gpm.count_triangles
_shards_: count
_published_: {triangles: {}}
per: null
