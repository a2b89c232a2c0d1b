{% macro default__prata_has_transactions() %}{% do return(true) %}{% endmacro %}

{% macro default__prata_configure_engine() %}
  {% set settings = dict(prata_settings(), memory_limit=graph.pop('prata_memory_limit', none) or prata_settings().memory_limit) %}
  {% for name in ['memory_limit', 'threads'] if settings[name] %}
    {% do prata_execute('set ' ~ name ~ ' = ' ~ prata_literal(settings[name])) %}
  {% endfor %}
{% endmacro %}

{#- DuckDB keeps every block that it writes, up to its limit, and fresh memory is slower than used. The bound cannot fail
    a load, since the staged records can give way. It is the whole database's, so it is not for a build of several threads. #}
{% macro default__prata_bound_memory(columns) %}
  {% set sql %}
    select current_setting('memory_limit') as memory_limit, staged + current_setting('threads') * (200e6 + 2e6 * {{ columns }}) as bound
    from (select sum(memory_usage_bytes) as staged from duckdb_memory() where tag = 'IN_MEMORY_TABLE')
    where staged > 1e9 and bound < try(parse_formatted_bytes(current_setting('memory_limit')))
  {% endset %}
  {% for found in (prata_fetch(sql) if target.threads == 1 else []) %}
    {% do graph.update({'prata_memory_limit': found.memory_limit}) %}
    {% do prata_execute("set memory_limit = '%dB'" % found.bound) %}
  {% endfor %}
{% endmacro %}

{% macro default__prata_records(json, names) %}
  select unnest(from_json({{ json }}, '[{{ tojson(dict.fromkeys(names, "varchar")) }}]'), recursive := true)
{% endmacro %}

{% macro default__prata_is_among(sql, json) %}({{ sql }} in (select unnest(from_json({{ json }}, '["varchar"]')))){% endmacro %}

{% macro default__prata_seconds_between(start, finish) %}epoch({{ finish }} - {{ start }}){% endmacro %}

{% macro default__prata_try(condition) %}try({{ condition }}){% endmacro %}
