{% macro default__prata_nfc(sql) -%}
    nfc_normalize({{ sql }})
{%- endmacro %}
