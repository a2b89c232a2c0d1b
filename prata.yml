format_version: 1

# Defaults for contracts. The locale settles values with two readings, such as 1.234 and 10/07/2026.
locale: "pt_BR"
timezone: "America/Sao_Paulo"

# What owners read: the report, the quarantine export, alerts and the gate's reasons. One of en, pt, es.
language: en

# max_age: 24h        # how long a Soda result stays current
# memory_limit: 4GB   # for DuckDB; PRATA_MEMORY_LIMIT overrides it
# threads: 4          # for DuckDB; PRATA_THREADS overrides it

# `dev` lands in warehouse/bronze, and any other dbt target in warehouse/bronze_<target>, unless it names a root.
bronze_per_target: true
# targets:
#   dev: {bronze_root: /srv/production/bronze, bronze_read_only: true}
