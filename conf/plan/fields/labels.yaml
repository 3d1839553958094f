# @package plan
pack: null
sketch: null
shrink: null
skip: null
compressed: null
fused: null
memory: null
resident: null
