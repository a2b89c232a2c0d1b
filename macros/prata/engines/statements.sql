{% macro prata_execute(sql) %}
  {% do adapter.execute(sql) %}
{% endmacro %}

{# A query's rows, as a list of dicts. #}
{% macro prata_fetch(sql) %}
  {% set table = adapter.execute(sql, fetch=true)[1] %}
  {% set rows = [] %}
  {% for row in table.rows %}{% do rows.append(dict(zip(table.column_names, row))) %}{% endfor %}
  {% do return(rows) %}
{% endmacro %}

{% macro prata_begin() %}{% do adapter.dispatch('prata_begin')() %}{% endmacro %}
{% macro default__prata_begin() %}{% do prata_execute('begin') %}{% endmacro %}

{% macro prata_commit() %}{% do adapter.dispatch('prata_commit')() %}{% endmacro %}
{% macro default__prata_commit() %}{% do prata_execute('commit') %}{% endmacro %}

{% macro prata_configure_engine() %}{% do adapter.dispatch('prata_configure_engine')() %}{% endmacro %}
{% macro default__prata_configure_engine() %}
  {% set settings = prata_settings() %}
  {% for name in ['memory_limit', 'threads'] if settings[name] %}
    {% do prata_execute('set ' ~ name ~ ' = ' ~ prata_literal(settings[name])) %}
  {% endfor %}
{% endmacro %}

{# Runs a query once and keeps its rows until the connection ends. Returns the name to select from. #}
{% macro prata_stage(name, sql) %}{% do return(adapter.dispatch('prata_stage')(name, sql)) %}{% endmacro %}
{% macro default__prata_stage(name, sql) %}
  {% do prata_execute('create or replace temporary table prata_' ~ name ~ ' as ' ~ sql) %}
  {% do return('prata_' ~ name) %}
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

{# The engine's name for one of the contract's plain types. #}
{% macro prata_type(type) %}{% do return(prata_sql_type({'type': type})) %}{% endmacro %}

{% macro prata_seconds_between(start, finish) %}
  {%- do return(adapter.dispatch('prata_seconds_between')(start, finish)) %}
{% endmacro %}
{% macro default__prata_seconds_between(start, finish) %}epoch({{ finish }} - {{ start }}){% endmacro %}

{# A user's condition: null on a row where it raises, on engines that can catch that. #}
{% macro prata_try(condition) %}{% do return(adapter.dispatch('prata_try')(condition)) %}{% endmacro %}
{% macro default__prata_try(condition) %}try({{ condition }}){% endmacro %}
