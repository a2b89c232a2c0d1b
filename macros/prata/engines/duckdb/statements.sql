{% macro default__prata_has_transactions() %}{% do return(true) %}{% endmacro %}

{% macro default__prata_configure_engine() %}
  {% set settings = dict(prata_settings(), memory_limit=prata_settings().memory_limit or graph.get('prata_memory_limit')) %}
  {% for name in ['memory_limit', 'threads'] if settings[name] %}
    {% do prata_execute('set ' ~ name ~ ' = ' ~ prata_literal(settings[name])) %}
  {% endfor %}
{% endmacro %}

{% macro default__prata_records(json, names) %}
  select unnest(from_json({{ json }}, '[{{ tojson(dict.fromkeys(names, "varchar")) }}]'), recursive := true)
{% endmacro %}

{% macro default__prata_is_among(sql, json) %}({{ sql }} in (select unnest(from_json({{ json }}, '["varchar"]')))){% endmacro %}

{% macro default__prata_seconds_between(start, finish) %}epoch({{ finish }} - {{ start }}){% endmacro %}

{% macro default__prata_try(condition) %}try({{ condition }}){% endmacro %}
