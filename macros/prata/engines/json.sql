{# Compact JSON text from a list of [name, text_sql], with the keys in order and nulls kept. #}
{% macro prata_json_object(pairs) %}
    {% set arguments = [] %}
    {% for name, text_sql in pairs %}
        {% do arguments.append(prata_literal(name) ~ ', cast(' ~ text_sql ~ ' as string)') %}
    {% endfor %}
    {{ return(adapter.dispatch('prata_json_object')(arguments | join(', ')) if pairs else "'{}'") }}
{% endmacro %}

{# A JSON array of expressions that are JSON text already. Nulls are left out. #}
{% macro prata_json_array(items) %}
    {{ return("('[' || concat_ws(',', " ~ items | join(', ') ~ ") || ']')" if items else "'[]'") }}
{% endmacro %}

{# A struct of the named fields of a JSON object, each as text. They are all null if the text is no such object. #}
{% macro prata_json_fields(text_sql, names) %}{% do return(adapter.dispatch('prata_json_fields')(text_sql, names)) %}{% endmacro %}

{# In a select list: a row for each object of a JSON list, as such a struct. #}
{% macro prata_json_items(text_sql, names) %}{% do return(adapter.dispatch('prata_json_items')(text_sql, names)) %}{% endmacro %}
