{#- Finding what `erase` and `expire` remove. These run on a scratch DuckDB, whatever the target, so that no value reaches
    a warehouse's staging tables or logs. A search stages `prata_found`, with each record's `_origin`, `_metadata_row_number`,
    the `_cause` (a value's hash) and, for one that is only cut down, the columns to `_keep`. #}

{# The entity with its ledger, and its `folders`: the data batches, each `is_readable` or not. #}
{% macro prata_open_search(rules) %}
  {% set entity = prata_evolved(prata_as_loaded(rules), 'true') %}
  {% set folders = prata_batches(entity, 'true', 'batch_id, origin, files, layout, has_typed_cells, decisions, fault, record_count as records,'
    ~ ' has_layout and files is not null as is_readable') %}
  {% set layouts = prata_fetch_map('select batch_id, layout from ' ~ entity.manifests) %}
  {% do entity.pop('read') %}
  {% do return(dict(entity, folders=folders, layout_of=layouts)) %}
{% endmacro %}

{% macro prata_damaged_among(entity, batch_ids) %}
  {% do return(prata_damage(entity, prata_is_among('owner', batch_ids))) %}
{% endmacro %}

{% macro prata_sealed(secret, label, text_sql) %}
  {% do return(prata_sha256('%s || %s' % (prata_literal(secret ~ label ~ '='), text_sql))) %}
{% endmacro %}

{# Of a record's typed key; null if a part is. The label keeps one key's hashes from meeting another's. #}
{% macro prata_sealed_key(entity, secret, as_values=false) %}
  {% set texts = [] %}
  {% for field in prata_fields(entity, entity.key_columns) %}
    {% do texts.append(prata_as_text('value_' ~ loop.index0 if as_values else field.sql, field.column)) %}
  {% endfor %}
  {% do return(prata_sealed(secret, entity.key_columns | join(','), texts | join(' || chr(31) || ')) if texts else prata_literal(none)) %}
{% endmacro %}

{# Reads the listed JSON objects from a file, since there may be millions. #}
{% macro prata_listed_sql(path, types) -%}
  (select * from read_json({{ prata_path_list([path]) }}, format = 'array', columns = {{ tojson(types) | replace('"', "'") }}))
{%- endmacro %}

{#- Writes to a Parquet file each found record with its `fate` in its batch, and returns by batch the `findings` to keep.
    `forced` are records that went from the batch which theirs has grown from. #}
{% macro prata_describe_found(entity, forced, path) %}
  {% set adding %}
    insert into prata_found by name
    select * from ({{ prata_records(forced, {'_origin': 'integer', '_metadata_row_number': 'integer'}) }}) as forced
    anti join prata_found using (_origin, _metadata_row_number)
  {% endset %}
  {% do prata_execute(adding) %}
  {% set origins = prata_fetch('select distinct _origin from prata_found') | map(attribute='_origin') | map('int') | list %}
  {% set batches = entity.folders | selectattr('origin', 'in', origins) | list %}
  {% if not batches %}{% do return({}) %}{% endif %}

  {% set read = prata_read(entity, 'described', batches, wanted='prata_found') %}
  {% set sql %}
    select
      batch._metadata_batch_id as batch_id, records._metadata_row_number as number, _cause as cause, _keep as keep, _correction as correction,
      {{ prata_is_blanked() }} as is_blanked,
      case
        when _errors = 'discarded' then 'discarded' when _errors is not null or _is_tie then 'invalid'
        when not _is_tie then 'duplicate' else 'survivor'
      end as fate,
      coalesce(_is_deleted and _errors is distinct from 'malformed', false) or _errors is not distinct from 'discarded' as is_tombstone,
      {{ prata_partition_hash(entity) if entity.strategy == 'replace_partition' else prata_literal(none) }} as partition
    from {{ read.records }} as records
    join prata_found as found on {{ prata_same_record('records', 'found') }}
    left join {{ read.duplicates }} as duplicates on {{ prata_same_record('records', 'duplicates') }}
    join {{ entity.batches }} as batch on batch._origin = records._origin
  {% endset %}
  {% do prata_execute('copy (' ~ sql ~ ') to ' ~ prata_literal(path) ~ ' (format parquet)') %}
  {% do return(prata_findings(entity, batches, read)) %}
{% endmacro %}

{# What only the whole batch can say: how values with two readings are read, and which `hold` rules it meets. #}
{% macro prata_findings(entity, batches, read) %}
  {% set evidence = dict(prata_fetch('select * from ' ~ read.evidence) | groupby('_origin')) if read.evidence else {} %}
  {% set judged = batches | rejectattr('fault') | list if entity.get('hold_rules') else [] %}
  {% set broken = prata_fetch_map('select batch_id, failed_rules from (' ~ prata_with_hold_rules_sql(
    entity, prata_read(entity, 'totalled', judged),
    'select batch_id, origin, lifted_rules, kept_findings from ' ~ entity.ledger ~ ' where ' ~ prata_is_of_batches(judged)
  ) ~ ') as judged') if judged else {} %}
  {% set findings = {} %}
  {% for batch in batches %}
    {% set kept, found, sources = [], evidence.get(batch.origin, [{}])[0], entity.layouts[batch.layout].sources %}
    {% for column in read.columns %}
      {% set choice = prata_conventions(column, entity.reading) %}
      {% set convention = found.get('convention_' ~ loop.index0) %}
      {% for header in column.match or [column.name] if choice and column.name in sources %}
        {% do kept.append(prata_convention_finding(header, choice, convention or choice.locale or 'open')) %}
      {% endfor %}
    {% endfor %}
    {% for rule in entity.hold_rules if batch.batch_id in broken %}
      {% do kept.append(prata_rule_finding(rule, rule.name not in fromjson(broken[batch.batch_id] or '[]'))) %}
    {% endfor %}
    {% do findings.update({batch.batch_id: kept}) %}
  {% endfor %}
  {% do return(findings) %}
{% endmacro %}
