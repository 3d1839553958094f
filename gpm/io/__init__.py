"""Reading graphs and tables: from files, from objects in memory, and from the cache."""
