# @package plan
estimator: null
inherit: null
stream: null
trawl: null
