{% macro spark__prata_joined(sql, separator, order) -%}
  nullif(array_join(sort_array(collect_list(named_struct('place', {{ order or 0 }}, 'text', {{ sql }}))).text, {{ separator }}), '')
{%- endmacro %}

{# Spark has no recursive query, so the links are folded in order. #}
{% macro spark__prata_chains_sql(links) %}
  select explode(firsts) as (batch_id, first_batch_id)
  from (
    select aggregate(
      sort_array(collect_list(struct(batch_id, parent_batch_id))), cast(map() as map<string, string>),
      (seen, link) -> map_concat(seen, map(link.batch_id, coalesce(try_element_at(seen, link.parent_batch_id), link.parent_batch_id)))
    ) as firsts
    from ({{ links }}) as links
  ) as folded
{% endmacro %}

{% macro spark__prata_checksum(names) %}{% do return(none) %}{% endmacro %}
