"""What a caller passes in memory, as plain arrays: ids, columns and pairs from any container."""
