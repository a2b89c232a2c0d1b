{# Before `over`: the last value in the window's frame that is not null. #}
{% macro prata_last_given(sql) %}{% do return(adapter.dispatch('prata_last_given')(sql)) %}{% endmacro %}
