"""The only door to dbt."""
