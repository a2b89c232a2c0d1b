{% macro default__prata_type_names() %}
    {{ return({'string': 'varchar', 'integer': 'bigint'}) }}
{% endmacro %}
