{# The join condition that two relations' rows are of one Bronze record. #}
{% macro prata_same_record(left, right) %}{% do return(adapter.dispatch('prata_same_record')(left, right)) %}{% endmacro %}

{# The join condition that columns are equal or both null. `names` maps each of `left` to one of `right`, of the very same type. #}
{% macro prata_same_values(left, right, names) %}{% do return(adapter.dispatch('prata_same_values')(left, right, names)) %}{% endmacro %}
