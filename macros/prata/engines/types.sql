{# The engine's type for a column, spelled as `describe` reports it. #}
{% macro prata_sql_type(column) %}
    {% set kind = column.get('type', 'string') %}
    {% if kind == 'decimal' %}
        {{ return('decimal(%d,%d)' % prata_precision_and_scale(column)) }}
    {% endif %}
    {{ return(adapter.dispatch('prata_type_names')().get(kind, kind)) }}
{% endmacro %}

{% macro default__prata_type_names() %}
    {{ return({'string': 'varchar', 'integer': 'bigint'}) }}
{% endmacro %}

{% macro spark__prata_type_names() %}
    {{ return({'integer': 'bigint', 'timestamp': 'timestamp_ntz'}) }}
{% endmacro %}
