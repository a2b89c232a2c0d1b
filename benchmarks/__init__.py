"""prata beside hand-written SQL, dlt and dbt. Run it with `make bench`."""
