# Write the occurrences of a pattern to output=FILE, up to limit
_target_: gpm.list_subgraphs
_shards_: listing
_unit_: subgraphs
pattern: diamond
induced: null
limit: null
