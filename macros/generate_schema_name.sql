{# prata's models live in the schema that their contract's name gives. Other models keep dbt's usual naming. #}
{% macro generate_schema_name(custom_schema_name, node) %}
  {% if prata_owns(node) %}{% do return(custom_schema_name) %}{% endif %}
  {% do return(adapter.dispatch('generate_schema_name', 'dbt')(custom_schema_name, node)) %}
{% endmacro %}
