"""The NetworkX backend. `import networkx` reads this module, so it imports nothing."""

FUNCTIONS = (
    "all_triangles",
    "average_clustering",
    "clustering",
    "core_number",
    "enumerate_all_cliques",
    "find_cliques",
    "generalized_degree",
    "k_core",
    "k_corona",
    "k_crust",
    "k_shell",
    "k_truss",
    "onion_layers",
    "pagerank",
    "square_clustering",
    "transitivity",
    "triadic_census",
    "triangles",
)


def info() -> dict[str, object]:
    """What NetworkX shows of the backend in its own documentation."""
    return {
        "backend_name": "gpm",
        "project": "gpm",
        "package": "gpm",
        "short_summary": "Exact triangles, triads, cores, trusses and cliques, and PageRank, on a GPU.",
        "functions": {name: {} for name in FUNCTIONS},
    }
