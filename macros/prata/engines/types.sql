{# The engine's type for a column, spelled as `describe` reports it. #}
{% macro prata_sql_type(column) %}
    {% set kind = column.get('type', 'string') %}
    {% if kind == 'decimal' %}
        {{ return('decimal(%d,%d)' % prata_precision_and_scale(column)) }}
    {% endif %}
    {{ return(adapter.dispatch('prata_type_names')().get(kind, kind)) }}
{% endmacro %}
