{#- For each batch that meets a condition on its `owner` id, the `damage`: a sentence on the first of its files, or of its
    decisions', that is not what the manifest says. Manifests of format 1 list no parts. #}
{% macro prata_damage(entity, condition) %}
  {% set owned %}
    (select batch_id, case when kind = 'data' then batch_id else parent_batch_id end as owner, parts, files
    from {{ entity.manifests }} as manifests where parts is not null) as folders
  {% endset %}
  {% set folders = prata_fetch('select batch_id, files from ' ~ owned ~ ' where ' ~ condition) %}
  {% do return(prata_fetch(prata_damage_sql(entity, 'select * from ' ~ owned ~ ' where ' ~ prata_is_of_batches(folders), prata_files(folders)))
    if folders else []) %}
{% endmacro %}

{% macro prata_damage_sql(entity, folders, files) %}
  {% set sentence = prata_sentence('{}/{}/{} {}. Restore it from a backup, or discard the batch.',
    [prata_literal(entity.bronze_folder), 'batch_id', 'name', 'damage']) %}
  select owner as damaged_batch_id, min({{ sentence }}) as damage
  from (
    select
      batch_id, name,
      case
        when found.size is null then 'is missing'
        when listed.size is null then 'is not in its manifest'
        when cast(found.size as string) <> listed.size then {{ prata_sentence('has {} bytes, and landed with {}', ['found.size', 'listed.size']) }}
        when found.sha256 is distinct from listed.sha256 then 'has changed since it landed: its checksum differs'
      end as damage
    from (
      select batch_id, part.name as name, part.size as size, part.sha256 as sha256
      from (select batch_id, {{ prata_json_items('parts', ['name', 'size', 'sha256']) }} as part from ({{ folders }}) as folders) as parts
    ) as listed
    full join (
      select {{ prata_path_part('path', -2) }} as batch_id, {{ prata_path_part('path', -1) }} as name, size, sha256
      from ({{ prata_checksums_sql(files) if files else prata_records([], {'path': 'string', 'size': 'integer', 'sha256': 'string'}) }}) as summed
    ) as found using (batch_id, name)
  ) as compared
  join ({{ folders }}) as folders using (batch_id)
  where damage is not null group by owner
{% endmacro %}

{# The condition for the batches that a build checks: all that it may judge, and those with a file that was touched. #}
{% macro prata_is_suspect(entity) %}
  owner in (
    select case when landed.kind = 'data' then batch_id else landed.parent_batch_id end
    from {{ entity.manifests }} as landed left join {{ entity.known }} as known using (batch_id)
    where landed.bronze_signature is distinct from known.bronze_signature or known.outcome in ('held', 'failed')
    union all select batch_id from {{ entity.requests }} as requests
  )
{% endmacro %}

{# For batches that were judged earlier and must be read again. #}
{% macro prata_read_again(entity, name, batches, only=none) %}
  {% for found in prata_damage(entity, prata_is_among('owner', batches | map(attribute='batch_id') | list)) %}
    {% do prata_stop(found.damage) %}
  {% endfor %}
  {% do return(prata_read(entity, name, batches, only)) %}
{% endmacro %}

{# Of the ledger's rows, those of folders that were loaded and are no longer as they landed. #}
{% macro prata_damaged_after_loading(batches) %}
  {% do return(batches | selectattr('former_outcome', 'in', ['accepted', 'applied'])
    | selectattr('reason', 'in', ['damaged_file', 'missing_manifest', 'missing_batch_id', 'missing_metadata', 'unknown_origin', 'record_count_mismatch'])
    | list) %}
{% endmacro %}
