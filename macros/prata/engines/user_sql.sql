{# Whether a record meets a rule, which a null does. Null where the rule raises. #}
{% macro prata_try_rule(rule) %}
  {% do return(adapter.dispatch('prata_try_rule')(rule, 'coalesce(' ~ prata_user_sql(rule, 'expect') ~ ', true)')) %}
{% endmacro %}

{# For a value on which the column's transform fails: which of its `transform_errors` that was, from 1. Null or 0 for none. #}
{% macro prata_transform_error(column, value_sql) %}
  {% do return(adapter.dispatch('prata_transform_error')(column, value_sql)) %}
{% endmacro %}
