"""The pipeline that every exact mining job runs: roots, frontier expansion, local graphs, depth-first search."""
