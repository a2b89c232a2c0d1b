{% macro spark__prata_type_names() %}
    {{ return({'integer': 'bigint', 'timestamp': 'timestamp_ntz'}) }}
{% endmacro %}
