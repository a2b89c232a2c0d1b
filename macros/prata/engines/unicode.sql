{% macro prata_nfc(sql) %}
    {{ return(adapter.dispatch('prata_nfc')(sql)) }}
{% endmacro %}
