# Count how often each vertex stands in each graphlet orbit, for graphlets of up to size=4 or 5 vertices
_target_: gpm.count_orbits
_shards_: count
size: 4
