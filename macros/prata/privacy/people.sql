{#- Finding a person. `subjects` maps a column to whom it identifies. Values and keys are compared as hashes under a `secret`. #}

{# A value that breaks a column's own rules still says whose the record is. #}
{% macro prata_lenient(column) %}
  {% do return(dict(column, key=false, required=false, valid_values=none, pattern=none, min=none, max=none)) %}
{% endmacro %}

{# The columns `names` as they are read now, and then as each earlier contract that people were erased under read them. #}
{% macro prata_readings(entity, names) %}
  {% set columns = prata_fields(entity, names) | map(attribute='column') | list %}
  {% for former in entity.former_columns %}{% for name in names if name in former and former[name] not in columns %}
    {% do columns.append(former[name]) %}
  {% endfor %}{% endfor %}
  {% do return(columns) %}
{% endmacro %}

{# The hash of the value at index i as the column reads it, or else of its cleaned text. #}
{% macro prata_sealed_value(secret, subject, column, i) %}
  {% do return(prata_sealed(secret, subject, 'case when error_%d is null then %s else %s end'
    % (i, prata_as_text('value_' ~ i, column), prata_clean_text('raw_' ~ i)))) %}
{% endmacro %}

{# Selects `_cause`, `_is_read` and the columns `keep`, for each `text` of `rows` as each subject column would read it. #}
{% macro prata_sealed_texts_sql(entity, subjects, secret, rows, keep, as_shown=false) %}
  {% set selects = [] %}
  {% for reading in prata_readings(entity, subjects) %}
    {% set column, subject = prata_lenient(reading), subjects[reading.name] %}
    {% set column = dict(column, formats=[], transform=none, transform_errors=none, implied_decimals=none, percent=false) if as_shown else column %}
    {% set raw = '(select *, text as raw_0, false as typed_0 from ' ~ rows ~ ' as texts)' %}
    {% do selects.append('select %s, %s as _cause, error_0 is null as _is_read from (%s) as valued' % (
      keep | join(', '), prata_sealed_value(secret, subject, column, 0),
      prata_values_sql([column], dict(entity.reading, has_typed_cells=false), raw, none, keep + ['raw_0']),
    )) %}
  {% endfor %}
  {% do return(prata_union(selects)) %}
{% endmacro %}

{# The hashes of each `text`, as a source would write it and as Silver shows it, with its `place`. #}
{% macro prata_seal_values(rules, subjects, secret, texts) %}
  {% set entity, rows = dict(rules, evolved=[]), prata_stage('texts', prata_records(texts, {'place': 'integer', 'text': 'string'})) %}
  {% do return(prata_fetch('select distinct * from (' ~ prata_union([
    prata_sealed_texts_sql(entity, subjects, secret, rows, ['place']),
    'select * from (' ~ prata_sealed_texts_sql(entity, subjects, secret, rows, ['place'], true) ~ ') as shown where _is_read',
  ]) ~ ') as sealed where _cause is not null')) %}
{% endmacro %}

{# Every version of the batches' records: as they came, and as each correction had them. #}
{% macro prata_version_relations(entity, batches, groups) %}
  {% set relations = prata_bronze_relations(entity, batches, groups) %}
  {% for group in prata_group_by_layout(entity, prata_decisions(entity, batches) | selectattr('kind', 'eq', 'correction') | list) %}
    {% set sql %}
      select bronze.*, _origin, batch_id as _correction, false as _is_discarded
      from {{ prata_parquet(group.files) }} as bronze
      join (select batch_id, _origin from ({{ prata_decisions_sql(entity, batches) }}) as listed) as decisions on batch_id = bronze._metadata_batch_id
    {% endset %}
    {% do relations.append(dict(group, sql=sql)) %}
  {% endfor %}
  {% do return(relations) %}
{% endmacro %}

{#- Selects each version with only the columns `wanted` read, as `value_i`, with the `_folder` that it is stored in
    and whether it `_stands`. #}
{% macro prata_versions_sql(entity, name, wanted, batches, decided) %}
  {% set groups = prata_bronze_groups(entity, name, batches) %}
  {% set relations, columns = prata_version_relations(entity, batches, groups), [] %}
  {% set keep = ['_origin', '_correction', '_metadata_row_number', '_is_malformed'] %}
  {% for column in wanted %}
    {% do columns.append(prata_lenient(column)) %}
    {% do keep.extend(['raw_' ~ loop.index0] + (['_conflicts_' ~ loop.index0] if prata_has_source_list(column) else [])) %}
  {% endfor %}
  {% set reading = dict(entity.reading, has_typed_cells=relations | selectattr('has_typed_cells') | list | length > 0) %}
  {% set evidence = prata_stage_evidence(entity, name, columns, reading, batches, groups) %}
  select
    valued.*, coalesce(_correction, batch._metadata_batch_id) as _folder,
    {{ "_correction is not distinct from case when _kind = 'correction' then _decision end" if decided else 'true' }} as _stands
  from ({{ prata_values_sql(columns, reading, '(' ~ prata_raw_sql(columns, relations) ~ ')', evidence, keep) }}) as valued
  join {{ entity.batches }} as batch on batch._origin = valued._origin
  {% if decided %}left join {{ decided }} as decided on {{ prata_same_record('valued', 'decided') }}{% endif %}
{% endmacro %}

{#- Stages as found the records that hold a value on the list, whose rows are a `hash` and the last folder that it is good for
    (`until`). Returns their keys, each with its `cause`. #}
{% macro prata_find_values(entity, batches, subjects, secret, path) %}
  {% set listed = prata_stage('listed', 'select * from ' ~ prata_listed_sql(path, {'hash': 'varchar', 'until': 'varchar'})) %}
  {% set decided = prata_stage_decided(entity, 'people', batches) %}
  {% set readings, lacking = prata_readings(entity, subjects), [] %}
  {% for batch in batches %}
    {% set layout = entity.layouts[batch.layout] %}
    {% do lacking.append(batch) if layout.faults and subjects | reject('in', layout.sources) | list %}
  {% endfor %}
  {% set sql %}
    select * from (
      select
        _origin, _metadata_row_number, _folder, _is_malformed,
        coalesce(
          {%- for column in readings %}case when _value_{{ loop.index0 }} in (select hash from {{ listed }}) then _value_{{ loop.index0 }} end, {% endfor -%}
        null) as _cause,
        {#- Nothing says where such a record has the value, if it has it. #}
        _is_malformed or {{ prata_from_batches(lacking) if lacking else 'false' }}
        {%- for field in prata_fields(entity, subjects) %}
        or error_{{ loop.index0 }} is not null{{ ' or _conflicts_' ~ loop.index0 if prata_has_source_list(field.column) }}
        {%- endfor %} as _is_loose
      from (
        select *{% for column in readings %},
          {{ prata_sealed_value(secret, subjects[column.name], column, loop.index0) }} as _value_{{ loop.index0 }}{% endfor %}
        from ({{ prata_versions_sql(entity, 'people', readings, batches, none) }}) as versions
      ) as hashed
    ) as matched where _cause is not null or _is_loose
  {% endset %}
  {% set matched = prata_stage('matched', sql) %}
  {% set loose = prata_stage('loose', 'select * from ' ~ matched ~ ' where _cause is null') %}
  {% set held %}
    select _origin, _metadata_row_number, max(_cause) as _cause, cast(null as varchar) as _keep, bool_or(_gives_key) as _gives_key
    from (
      select
        _origin, _metadata_row_number, _folder, _cause,
        not _is_malformed or coalesce({{ prata_from_batches(prata_with_key_first(entity, batches, subjects)) }}, false) as _gives_key
      from {{ matched }}
      union all
      select _origin, _metadata_row_number, _folder, _cause, false
      from ({{ prata_sealed_texts_sql(entity, subjects, secret, prata_stage_words(entity, batches, loose), ['_origin', '_metadata_row_number', '_folder']) }}) as words
    ) as held
    semi join {{ listed }} as listed on listed.hash = _cause and _folder <= until
    group by all
  {% endset %}
  {% set found = prata_stage('found', held) %}

  {% set origins = prata_fetch('select distinct _origin from ' ~ found ~ ' where _gives_key') | map(attribute='_origin') | map('int') | list %}
  {% set holding = batches | selectattr('origin', 'in', origins) | list %}
  {% if not (entity.key_columns and holding) %}{% do return([]) %}{% endif %}
  {% set keys %}
    select distinct {{ prata_sealed_key(entity, secret, true) }} as key, _cause as cause
    from ({{ prata_versions_sql(entity, 'keys', prata_key_readings(entity), holding, decided) }}) as versions
    join {{ found }} as found on {{ prata_same_record('versions', 'found') }} where _stands and _gives_key
  {% endset %}
  {% do return(prata_fetch('select * from (' ~ keys ~ ') as keys where key is not null')) %}
{% endmacro %}

{% macro prata_key_readings(entity) %}{% do return(prata_fields(entity, entity.key_columns) | map(attribute='column') | list) %}{% endmacro %}

{# A broken record is filled from the left. Where its value is in place, so is a key that stands before it. #}
{% macro prata_with_key_first(entity, batches, subjects) %}
  {% set chosen = [] %}
  {% for batch in batches %}
    {% set layout, places = entity.layouts[batch.layout], {'key': [-1], 'subject': []} %}
    {% for part, names in [('key', entity.key_columns), ('subject', subjects)] %}
      {% for name in names %}{% for source in layout.sources.get(name, []) %}{% do places[part].append(layout.names.index(source)) %}{% endfor %}{% endfor %}
    {% endfor %}
    {% do chosen.append(batch) if places.subject and places.key | max <= places.subject | min %}
  {% endfor %}
  {% do return(chosen) %}
{% endmacro %}

{# Each cell, field and word of the `loose` records, as `text`. #}
{% macro prata_stage_words(entity, batches, loose) %}
  {% set origins = prata_fetch('select distinct _origin from ' ~ loose) | map(attribute='_origin') | map('int') | list %}
  {% set holding, selects = batches | selectattr('origin', 'in', origins) | list, [] %}
  {% for relation in prata_version_relations(entity, holding, prata_bronze_groups(entity, 'words', holding)) %}
    {% set sql %}
      select _origin, _metadata_row_number, _metadata_batch_id as _folder, {{ prata_words(relation.layout.names + ['_metadata_malformed'], entity.widths) }} as text
      from ({{ relation.sql }}) as bronze semi join {{ loose }} as loose on {{ prata_same_record('bronze', 'loose') }}
    {% endset %}
    {% do selects.append(sql) %}
  {% endfor %}
  {% do return(prata_stage('words', prata_union(selects)
    or prata_no_rows_sql({'_origin': 'integer', '_metadata_row_number': 'integer', '_folder': 'string', 'text': 'string'}))) %}
{% endmacro %}

{# In fixed width, a line that has slipped has the value anywhere, across cells too: any stretch of its `widths` may be it. #}
{% macro prata_words(names, widths) %}
  {% set whole = 'concat_ws(chr(10), %s)' % prata_names(names) %}
  unnest(list_distinct([{{ prata_names(names) }}]
    || regexp_extract_all({{ whole }}, '[^;,|\t\r\n"]+') || regexp_extract_all({{ whole }}, '[^\s;,|"'':=<>{}()\[\]\\]+')
    {%- for width in widths %}{% set joined = "concat_ws('', %s)" % prata_names(names) %}
    || list_transform(range(1, length({{ joined }}) - {{ width }} + 2), lambda _start: substr({{ joined }}, _start, {{ width }}))
    {%- endfor %}))
{% endmacro %}

{# Adds the records whose key is on the list, where it has a `hash`, a `cause` and an `until`. #}
{% macro prata_find_keys(entity, batches, secret, path) %}
  {% do prata_add_keys(entity, batches, secret, path) %}
  {% for former in entity.former_columns if entity.key_columns | select('in', former) | list %}
    {% do prata_add_keys(dict(entity, columns=entity.columns | rejectattr('name', 'in', former) | list + former.values() | list), batches, secret, path) %}
  {% endfor %}
{% endmacro %}

{% macro prata_add_keys(entity, batches, secret, path) %}
  {% set sql %}
    insert into prata_found by name
    select _origin, _metadata_row_number, max(cause) as _cause
    from ({{ prata_versions_sql(entity, 'keys', prata_key_readings(entity), batches, prata_stage_decided(entity, 'people', batches)) }}) as versions
    join {{ prata_listed_sql(path, {'hash': 'varchar', 'cause': 'varchar', 'until': 'varchar'}) }} as listed
      on listed.hash = {{ prata_sealed_key(entity, secret, true) }}
    anti join prata_found using (_origin, _metadata_row_number)
    where _stands and _folder <= until group by all
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{# A decision whose batch is not in Bronze still has copies of its records. Returns those that hold a value on the list. #}
{% macro prata_find_in_strays(entity, subjects, secret, path) %}
  {% set selects = [] %}
  {% for stray in prata_fetch('select * from ' ~ entity.manifests ~ " where kind <> 'data' and record_count > 0 and stated_batch_id = batch_id"
    ~ ' and parent_batch_id not in (select batch_id from ' ~ entity.manifests ~ ')') if stray.files and stray.layout in entity.layouts %}
    {% do selects.append('select %s as batch_id, _metadata_row_number as number, %s as text from %s' % (
      prata_literal(stray.batch_id), prata_words(entity.layouts[stray.layout].names + ['_quarantine_record_original'], entity.widths), prata_parquet(prata_files([stray])),
    )) %}
  {% endfor %}
  {% do return(prata_fetch('select distinct batch_id, number from (' ~ prata_sealed_texts_sql(entity, subjects, secret, '(' ~ prata_union(selects) ~ ')', ['batch_id', 'number'])
    ~ ') as words semi join ' ~ prata_listed_sql(path, {'hash': 'varchar', 'until': 'varchar'}) ~ ' as listed on listed.hash = _cause and batch_id <= until') if selects else []) %}
{% endmacro %}
