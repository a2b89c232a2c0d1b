{# The one text of a typed value, the same on every engine. #}
{% macro prata_as_text(sql, column) %}
    {% set kind = column.get('type', 'string') %}
    {% if kind == 'double' %}
        {{ return(prata_double_text(sql)) }}
    {% endif %}
    {% set text = 'cast(' ~ sql ~ ' as string)' %}
    {% if kind == 'decimal' and prata_precision_and_scale(column) | unique | list | length == 1 %}
        {# With no room for a whole part, DuckDB leaves out the zero before the point. #}
        {{ return("replace(replace(" ~ text ~ ", '0.', '.'), '.', '0.')") }}
    {% endif %}
    {{ return(text) }}
{% endmacro %}
