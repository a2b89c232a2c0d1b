{# Stages a row for each folder of an entity's Bronze, with its manifest's fields. One that cannot be read has them null. #}
{% macro prata_stage_manifests(entity) %}
  {% set as_text = ['bronze_load_id', 'parent_batch_id', 'source_system', 'entity', 'status', 'source_file', 'schema_hash', 'reason', 'parts'] + [
    'source_file_hash', 'source_modified', 'first_batch_id', 'joins_batch_id', 'known_by', 'last_with_name', 'last_alike', 'accepted_rules', 'growth',
  ] %}
  {% set numbers = ['format_version', 'record_count', 'accepted_invalid_count'] %}
  {% set moments = ['ingestion_at', 'as_of'] %}
  {% set fields = as_text + numbers + moments + ['batch_id', 'kind', 'columns', 'has_typed_cells', 'whole_batch', 'path_values', 'erased'] %}
  {% do fields.append('read_as') if entity.reading.is_debezium %}
  {% set sql %}
    with files as (
      select *, {{ prata_path_part('path', -2) }} as batch_id, {{ prata_path_part('path', -1) }} as name
      from ({{ prata_bronze_files_sql(entity.bronze_folder) }}) as listed
    ),
    folders as (
      select
        batch_id, {{ prata_signature_sql() }} as bronze_signature,
        {{ prata_joined("case when name <> 'manifest.json' then path end", '\n') }} as files,
        max(case when substr(content, 1, 1) = {{ prata_literal('\ufeff') }} then substr(content, 2) else content end) as content
      from files group by batch_id
    ),
    listed as (select *, {{ prata_json_fields('content', fields) }} as manifest from folders),
    parsed as (select *, {{ prata_erased_fields('manifest.erased') }} as erased from listed)
    select
      batch_id, bronze_signature, files,
      coalesce({{ prata_names(fields, 'manifest') }}) is not null as has_manifest, manifest.batch_id as stated_batch_id,
      case when manifest.kind in ('correction', 'acceptance', 'discard') then manifest.kind else 'data' end as kind,
      {% for name in as_text %}manifest.{{ name }} as {{ name }}, {% endfor %}
      {% for name in numbers %}try_cast(manifest.{{ name }} as {{ prata_type('integer') }}) as {{ name }}, {% endfor %}
      {% for name in moments %}
      case when length(manifest.{{ name }}) = 26 then try_cast(manifest.{{ name }} as {{ prata_type('timestamp') }}) end as {{ name }},
      {% endfor %}
      {{ prata_names(['columns'], 'manifest') }} as column_list, md5({{ prata_names(['columns'], 'manifest') }}) as layout,
      coalesce(manifest.has_typed_cells <> 'false', true) as has_typed_cells,
      coalesce(manifest.whole_batch = 'true', false) as whole_batch, coalesce(manifest.path_values, '{}') as path_values,
      erased, erased.revision as erasure, {{ prata_erased_count('records') }} as erased_records, erased.findings as kept_findings,
      {%- if entity.reading.is_debezium %}
      {{ prata_json_fields('manifest.read_as', ['truncated_at_line']) }}.truncated_at_line as truncated_at_line,
      {%- endif %}
      {#- A file that is read again keeps its ingestion_at. #}
      concat_ws(' ', manifest.ingestion_at, batch_id) as arrival
    from parsed
  {% endset %}
  {% do return(prata_stage('manifests', sql)) %}
{% endmacro %}

{# Whether there are resent files and decisions. Where there are none, the engine is told, and spares itself their joins. #}
{% macro prata_manifests_summary(entity) %}
  {% set sql %}
    select
      max(format_version) as format_version, max_by(batch_id, format_version) as batch_id,
      bool_or(kind <> 'data') as has_decisions,
      bool_or(kind = 'data' and parent_batch_id is not null) or count(known_by) > 0 and count(case when kind = 'data' then 1 end) > least(
        count(distinct case when kind = 'data' then source_file end), count(distinct case when kind = 'data' then source_file_hash end)
      ) as has_resends
    from {{ entity.manifests }} as manifests
  {% endset %}
  {% set summary = prata_fetch(sql)[0] %}
  {% if (summary.format_version or 0) > 2 %}
    {% do prata_stop(entity.bronze_folder ~ '/' ~ summary.batch_id ~ '/manifest.json has format version ' ~ summary.format_version
      ~ ', and these macros read up to 2. Upgrade prata, then run `prata generate`.') %}
  {% endif %}
  {% do return(summary) %}
{% endmacro %}

{% macro prata_path_part(path, place) -%}
  split_part(replace({{ path }}, {{ prata_literal('\\') }}, '/'), '/', {{ place }})
{%- endmacro %}

{# Selects each data batch with what its decisions come to, and its `slot`, which a file shares with those sent in its place. #}
{% macro prata_landed_sql(entity) %}
  {% set summary = prata_manifests_summary(entity) %}
  {% set links = prata_stage('links', prata_links_sql(entity)) if summary.has_resends else none %}
  {% set is_acceptance = "decision.kind = 'acceptance'" %}
  select
    manifests.*, coalesce({{ 'chains.first_batch_id, ' if links }}manifests.batch_id) as slot,
    decisions, has_new_decision, new_decision_reason, coalesce(tolerated, 0) as tolerated, lifted_rules,
    coalesce(is_withdrawn, false){{ ' or coalesce(links.is_repeat, false)' if links }} as is_withdrawn
  from {{ entity.manifests }} as manifests
  {% if links %}
  left join {{ links }} as links on links.batch_id = manifests.batch_id
  left join ({{ prata_chains_sql('select batch_id, parent_batch_id from ' ~ links) }}) as chains on chains.batch_id = manifests.batch_id
  {% endif %}
  left join (
    select
      decision.parent_batch_id as decided_batch_id,
      {{ prata_joined("concat('\"', decision.batch_id, '\"')", ', ', 'decision.batch_id') }} as decisions,
      bool_or(decision.kind = 'discard' and decision.whole_batch) as is_withdrawn,
      max_by(decision.accepted_invalid_count, case when {{ is_acceptance }} and decision.accepted_invalid_count is not null then decision.batch_id end) as tolerated,
      max_by(decision.accepted_rules, case when {{ is_acceptance }} and decision.accepted_rules is not null then decision.batch_id end) as lifted_rules,
      bool_or(known.batch_id is null) as has_new_decision,
      max_by(decision.reason, case when known.batch_id is null then decision.batch_id end) as new_decision_reason
    from {{ entity.manifests }} as decision
    left join {{ entity.known }} as known on known.batch_id = decision.batch_id
    where {{ "decision.kind <> 'data'" if summary.has_decisions else 'false' }} group by decision.parent_batch_id
  ) as decided on decided_batch_id = manifests.batch_id
  where manifests.kind = 'data'
{% endmacro %}
