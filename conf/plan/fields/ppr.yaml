# @package plan
eager: null
duplicate_free: null
scan: null
