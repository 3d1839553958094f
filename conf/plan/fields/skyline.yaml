# @package plan
tile: null
early_exit: null
compact: null
