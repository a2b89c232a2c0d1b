{# An aggregate: the texts that are not null, joined, in `order` if there is one. Null if there are none. #}
{% macro prata_joined(sql, separator, order=none) %}{% do return(adapter.dispatch('prata_joined')(sql, prata_literal(separator), order)) %}{% endmacro %}

{# From `links` of a `batch_id` to an earlier `parent_batch_id`, selects each batch with the `first_batch_id` of its chain. #}
{% macro prata_chains_sql(links) %}{% do return(adapter.dispatch('prata_chains_sql')(links)) %}{% endmacro %}

{# An aggregate: a text that changes with the columns' values, whatever the rows' order. None where it would save no time. #}
{% macro prata_checksum(names) %}{% do return(adapter.dispatch('prata_checksum')(names)) %}{% endmacro %}
