"""Label propagation: a sweep over chunks of neighbour lists, and the passes that it runs."""
