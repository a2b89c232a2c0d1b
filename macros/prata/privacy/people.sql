{#- Finding a person. `subjects` maps a column to whom it identifies. Values and keys are compared as hashes under a `secret`. #}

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
