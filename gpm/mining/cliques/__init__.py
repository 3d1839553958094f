"""k-cliques by orientation and by pivoting, and maximal cliques."""
