{% macro spark__prata_has_transactions() %}{% do return(false) %}{% endmacro %}

{#- Without Hive's locks, the metastore inside Spark lets one of two commits to a table overwrite the other in silence. #}
{% macro spark__prata_configure_engine() %}
  {% if target.threads > 1 and prata_fetch('set `spark.hadoop.iceberg.engine.hive.lock-enabled`')[0].value | lower == 'false'
    and prata_fetch('set spark.hadoop.javax.jdo.option.ConnectionURL')[0].value != '<undefined>' %}
    {% do prata_stop('The local metastore takes one writer at a time. Set `threads: 1` for the target ' ~ target.name
      ~ ' in profiles.yml, or use a metastore server.') %}
  {% endif %}
{% endmacro %}

{% macro spark__prata_records(json, names) %}
  select inline(from_json({{ json }}, 'array<struct<{{ names | join(': string, ') }}: string>>', map('mode', 'failfast')))
{% endmacro %}

{#- Delta takes no subquery in an update. #}
{% macro spark__prata_is_among(sql, json) %}array_contains(from_json({{ json }}, 'array<string>'), {{ sql }}){% endmacro %}

{% macro spark__prata_seconds_between(start, finish) %}timestampdiff(microsecond, {{ start }}, {{ finish }}) / 1e6{% endmacro %}

{% macro spark__prata_try(condition) %}{{ condition }}{% endmacro %}

{% macro spark__prata_bound_memory(columns) %}{% endmacro %}
