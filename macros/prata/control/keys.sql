{#- Proving that no key repeats takes a pass that groups the whole table. The audit keeps a checksum of the keys that it
    has proved, and whoever finds the same checksum again need not group them. #}

{% macro prata_audited_key(entity) %}
  {% do return((entity.partition_by + entity.identity) | unique | list if entity.identity else []) %}
{% endmacro %}

{% macro prata_key_checksum(key, keeps_history) %}
  {% do return(prata_checksum(key + (['_metadata_valid_from', '_metadata_valid_to', '_metadata_is_current'] if keeps_history else []))) %}
{% endmacro %}

{# Whether the table, before a load writes to it, is known to have no repeated key. #}
{% macro prata_has_proven_keys(entity, stored_columns) %}
  {% set key = prata_audited_key(entity) %}
  {% if not key or key | reject('in', stored_columns) | list or entity.loaded.get('duplicate_keys') != 0 %}{% do return(false) %}{% endif %}
  {% set checksum = prata_key_checksum(key, entity.keeps_history) %}
  {% do return(not checksum or prata_fetch('select ' ~ checksum ~ ' as found from ' ~ entity.table)[0].found == entity.loaded.key_checksum) %}
{% endmacro %}

{# A build's tests need not read again the keys that its audit has proved, unless a user's SQL may run in between. #}
{% macro prata_note_proof(table, key, keeps_history) %}
  {% set known = 'prata_builds_alone_' ~ invocation_id %}
  {% do graph.update({known: prata_builds_alone()}) if known not in graph %}
  {% do graph.update({prata_proof_name(table, key, keeps_history): true}) if graph[known] %}
{% endmacro %}

{# Whether all that is selected is prata's own models, with no hooks, and its own tests. #}
{% macro prata_builds_alone() %}
  {% for name in selected_resources if name in graph.nodes %}
    {% set node = graph.nodes[name] %}
    {% set is_own = prata_owns(node) or node.test_metadata and node.test_metadata.name.startswith('prata_') %}
    {% if not is_own or node.config['pre-hook'] or node.config['post-hook'] %}{% do return(false) %}{% endif %}
  {% endfor %}
  {% do return(true) %}
{% endmacro %}

{% macro prata_proof_name(table, key, keeps_history) %}
  {% do return('prata_proof ' ~ tojson([invocation_id, table | string, key, keeps_history])) %}
{% endmacro %}

{# The table's rows, or none of them if its keys are proved. #}
{% macro prata_unproven(table, key, keeps_history=false) %}
  {% if prata_proof_name(table, key, keeps_history) in graph %}
    {% do return('(select * from ' ~ table ~ ' where false /* The audit of this build has proved its keys. */)') %}
  {% endif %}
  {% set checksum = prata_key_checksum(key, keeps_history) %}
  {% if not checksum %}{% do return(table) %}{% endif %}
  (
    select * from {{ table }}
    where not exists (select 1 from {{ prata_table('control', 'entities') }} where key_checksum = (select {{ checksum }} from {{ table }}))
  )
{% endmacro %}

{# Takes less time and memory than counting each key's rows. #}
{% macro prata_has_repeated_keys(table, key, condition) %}
  {% set rows = ' from ' ~ table ~ ' where ' ~ condition %}
  {% do return(prata_fetch(
    'select (select count(*)%s) - count(*) as surplus from (select distinct %s%s) as different' % (rows, prata_names(key), rows)
  )[0].surplus > 0) %}
{% endmacro %}

{% macro prata_repeated_keys_sql(table, key, condition='true') %}
  select count(*) as copies from {{ table }} where {{ condition }} group by {{ prata_names(key) }} having count(*) > 1
{% endmacro %}

{# Only a key with a closed version needs sorting. Two open ones are a repeated key. #}
{% macro prata_overlaps_sql(table, key) %}
  select 'overlaps the next' as fault
  from (
    select _metadata_valid_to, lead(_metadata_valid_from) over (partition by {{ prata_names(key) }} order by _metadata_valid_from) as next_from
    from {{ table }} as versions
    semi join (select {{ prata_names(key) }} from {{ table }} where _metadata_valid_to is not null) as changed
      on {{ prata_same(key, 'versions', 'changed') }}
  ) as spans
  where next_from is not null and coalesce(_metadata_valid_to > next_from, true)
{% endmacro %}
