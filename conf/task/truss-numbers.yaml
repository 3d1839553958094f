# Give each edge its truss number
_target_: gpm.truss_numbers
_per_: edge
