# @package plan
