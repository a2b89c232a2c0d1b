"""The doors to the warehouse and to dbt. Nothing else in prata connects to an engine's Silver."""
