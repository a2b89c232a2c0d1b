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

{# A query's first column, mapped to its second. #}
{% macro prata_fetch_map(sql) %}{% do return(dict(adapter.execute(sql, fetch=true)[1].rows | map('list'))) %}{% endmacro %}

{# Whether several tables can change together. Where they cannot, control/lease.sql takes the place of that. #}
{% macro prata_has_transactions() %}{% do return(adapter.dispatch('prata_has_transactions')()) %}{% endmacro %}

{% macro prata_begin() %}{% do prata_execute('begin') if prata_has_transactions() %}{% endmacro %}

{% macro prata_commit() %}{% do prata_execute('commit') if prata_has_transactions() %}{% endmacro %}

{# Jinja cannot sleep, and Spark can. No other engine waits for a lease. #}
{% macro prata_sleep(milliseconds) %}
  {% do prata_fetch("select reflect('java.lang.Thread', 'sleep', " ~ milliseconds ~ 'L) as slept') %}
{% endmacro %}

{% macro prata_configure_engine() %}{% do adapter.dispatch('prata_configure_engine')() %}{% endmacro %}

{# From here until the engine is configured again, its memory stays near what the staged records of so many columns take. #}
{% macro prata_bound_memory(columns) %}{% do adapter.dispatch('prata_bound_memory')(columns) %}{% endmacro %}

{# A select of a list of dicts. One JSON literal, because a thousand batches as VALUES would take seconds to render. #}
{% macro prata_records(records, types) %}
  {% if not records %}{% do return(prata_no_rows_sql(types)) %}{% endif %}
  {% set as_text = adapter.dispatch('prata_records')(prata_literal(tojson(records)), types | list) %}
  select {% for name, type in types.items() %}cast({{ name }} as {{ prata_type(type) }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
  from ({{ as_text }}) as records
{% endmacro %}

{# The condition that text is one of these. #}
{% macro prata_is_among(sql, texts) %}{% do return(adapter.dispatch('prata_is_among')(sql, prata_literal(tojson(texts)))) %}{% endmacro %}

{# The engine's name for one of the contract's plain types. #}
{% macro prata_type(type) %}{% do return(prata_sql_type({'type': type})) %}{% endmacro %}

{% macro prata_seconds_between(start, finish) %}
  {%- do return(adapter.dispatch('prata_seconds_between')(start, finish)) %}
{% endmacro %}

{# A user's condition: null on a row where it raises, on engines that can catch that. #}
{% macro prata_try(condition) %}{% do return(adapter.dispatch('prata_try')(condition)) %}{% endmacro %}
