{% macro prata_execute(sql) %}
  {% do prata_renew_lease() if model.prata_lease %}
  {% do adapter.execute(sql) %}
{% endmacro %}

{# A query's rows, as a list of dicts. #}
{% macro prata_fetch(sql) %}
  {% set table = adapter.execute(sql, fetch=true)[1] %}
  {% set rows = [] %}
  {% for row in table.rows %}{% do rows.append(dict(zip(table.column_names, row))) %}{% endfor %}
  {% do return(rows) %}
{% endmacro %}

{# Whether several tables can change together. Where they cannot, control/lease.sql takes the place of that. #}
{% macro prata_has_transactions() %}{% do return(adapter.dispatch('prata_has_transactions')()) %}{% endmacro %}
{% macro default__prata_has_transactions() %}{% do return(true) %}{% endmacro %}
{% macro spark__prata_has_transactions() %}{% do return(false) %}{% endmacro %}

{% macro prata_begin() %}{% do prata_execute('begin') if prata_has_transactions() %}{% endmacro %}
{% macro prata_commit() %}{% do prata_execute('commit') if prata_has_transactions() %}{% endmacro %}

{# Jinja cannot sleep, and Spark can. No other engine waits for a lease. #}
{% macro prata_sleep(milliseconds) %}
  {% do prata_fetch("select reflect('java.lang.Thread', 'sleep', " ~ milliseconds ~ 'L) as slept') %}
{% endmacro %}

{% macro prata_configure_engine() %}{% do adapter.dispatch('prata_configure_engine')() %}{% endmacro %}
{% macro default__prata_configure_engine() %}
  {% set settings = prata_settings() %}
  {% for name in ['memory_limit', 'threads'] if settings[name] %}
    {% do prata_execute('set ' ~ name ~ ' = ' ~ prata_literal(settings[name])) %}
  {% endfor %}
{% endmacro %}
{#- Without Hive's locks, the metastore inside Spark lets one of two commits to a table overwrite the other in silence. #}
{% macro spark__prata_configure_engine() %}
  {% if target.threads > 1 and prata_fetch('set `spark.hadoop.iceberg.engine.hive.lock-enabled`')[0].value | lower == 'false'
    and prata_fetch('set spark.hadoop.javax.jdo.option.ConnectionURL')[0].value != '<undefined>' %}
    {% do prata_stop('The local metastore takes one writer at a time. Set `threads: 1` for the target ' ~ target.name
      ~ ' in profiles.yml, or use a metastore server.') %}
  {% endif %}
{% endmacro %}

{# A select of a list of dicts. One JSON literal, because a thousand batches as VALUES would take seconds to render. #}
{% macro prata_records(records, types) %}
  {% set as_text = adapter.dispatch('prata_records')(prata_literal(tojson(records)), types | list) %}
  select {% for name, type in types.items() %}cast({{ name }} as {{ prata_type(type) }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
  from ({{ as_text }}) as records
{% endmacro %}
{% macro default__prata_records(json, names) %}
  select unnest(from_json({{ json }}, '[{{ tojson(dict.fromkeys(names, "varchar")) }}]'), recursive := true)
{% endmacro %}
{% macro spark__prata_records(json, names) %}
  select inline(from_json({{ json }}, 'array<struct<{{ names | join(': string, ') }}: string>>', map('mode', 'failfast')))
{% endmacro %}

{# The condition that text is one of these. #}
{% macro prata_is_among(sql, texts) %}{% do return(adapter.dispatch('prata_is_among')(sql, prata_literal(tojson(texts)))) %}{% endmacro %}
{% macro default__prata_is_among(sql, json) %}({{ sql }} in (select unnest(from_json({{ json }}, '["varchar"]')))){% endmacro %}
{#- Delta takes no subquery in an update. #}
{% macro spark__prata_is_among(sql, json) %}array_contains(from_json({{ json }}, 'array<string>'), {{ sql }}){% endmacro %}

{# The engine's name for one of the contract's plain types. #}
{% macro prata_type(type) %}{% do return(prata_sql_type({'type': type})) %}{% endmacro %}

{% macro prata_seconds_between(start, finish) %}
  {%- do return(adapter.dispatch('prata_seconds_between')(start, finish)) %}
{% endmacro %}
{% macro default__prata_seconds_between(start, finish) %}epoch({{ finish }} - {{ start }}){% endmacro %}
{% macro spark__prata_seconds_between(start, finish) %}timestampdiff(microsecond, {{ start }}, {{ finish }}) / 1e6{% endmacro %}

{# A user's condition: null on a row where it raises, on engines that can catch that. #}
{% macro prata_try(condition) %}{% do return(adapter.dispatch('prata_try')(condition)) %}{% endmacro %}
{% macro default__prata_try(condition) %}try({{ condition }}){% endmacro %}
{% macro spark__prata_try(condition) %}{{ prata_for_spark(condition) }}{% endmacro %}
