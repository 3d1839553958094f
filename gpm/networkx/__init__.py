"""The NetworkX backend. `import networkx` reads this module, so it imports nothing."""

FUNCTIONS = (
    "average_clustering",
    "clustering",
    "core_number",
    "enumerate_all_cliques",
    "find_cliques",
    "transitivity",
    "triangles",
)


def info() -> dict[str, object]:
    """What NetworkX shows of the backend in its own documentation."""
    return {
        "backend_name": "gpm",
        "project": "gpm",
        "package": "gpm",
        "short_summary": "Exact triangles, cores and cliques on a GPU.",
        "functions": {name: {} for name in FUNCTIONS},
    }
