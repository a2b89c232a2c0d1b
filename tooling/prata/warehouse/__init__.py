"""The dbt-duckdb plugins, which users' profiles.yml name by these paths."""
