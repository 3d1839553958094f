# @package plan
pack: null
hub_degree: null
sketch: null
shrink: null
skip: null
compressed: null
fused: null
memory: null
resident: null
