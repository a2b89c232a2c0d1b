"""Silver in DuckDB: a file, or a DuckLake."""
