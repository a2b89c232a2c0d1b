name: prata_example
profile: prata_example
require-dbt-version: ">=1.11.0"
test-paths: [tests/dbt]  # The rest of tests/ belongs to pytest.

flags:
  send_anonymous_usage_stats: false

# The first makes the control tables; the second records a load that met a SQL error.
on-run-start: "{{ prata_on_run_start() }}"
on-run-end: "{{ prata_on_run_end(results) }}"
