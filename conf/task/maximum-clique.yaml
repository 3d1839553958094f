# Find one largest clique
_target_: gpm.maximum_clique
_published_: {maximum-clique: {}}
seconds: null
