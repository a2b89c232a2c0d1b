{% macro default__prata_bronze_files_sql(folder) %}
  {% if '://' in folder %}{% do return(prata_stored_objects_sql(folder)) %}{% endif %}
  {#- Under //server/share, a pattern finds no file and says nothing. #}
  {% set folder = folder.replace('/', '\\') if folder.startswith('//') and prata_is_on_windows() else folder %}
  {% set batches = modules.re.sub('([*?\\[])', '[\\1]', folder) ~ '/[!.]*/' %}
  {% for pattern, content in [('*.parquet', 'null'), ('manifest.json', 'try(decode(content))')] %}
    select filename as path, size, epoch_us(last_modified) // 1000000 as modified, {{ content }} as content
    from read_blob({{ prata_literal(batches ~ pattern) }}) {{ 'union all' if loop.first }}
  {% endfor %}
{% endmacro %}

{# From the file system of prata's dbt plugins. Without one, DuckDB would find no file and say nothing. #}
{% macro prata_stored_objects_sql(folder) %}
  {% set fix = 'Bronze is in object storage, so this target needs `plugins: [{module: prata.warehouse.folder_plugin}]` in profiles.yml.' %}
  select unnest(from_json(
    case when count(*) = 1 then decode(any_value(content)) else error({{ prata_literal(fix) }}) end,
    '[{"path": "varchar", "size": "bigint", "modified": "bigint", "content": "varchar"}]'
  ), recursive := true)
  from read_blob({{ prata_literal(folder | replace('://', '+prata://') ~ '/*/files.json') }})
{% endmacro %}

{% macro default__prata_parquet(files) %}
  read_parquet({{ prata_path_list(files) }}, hive_partitioning = false)
{% endmacro %}

{% macro default__prata_is_staging_cheap() %}{% do return(true) %}{% endmacro %}

{% macro default__prata_any_parquet(files, types) %}
  select * from read_parquet({{ prata_path_list(files) }}, filename = '_file', union_by_name = true, hive_partitioning = false)
  union all by name
  select {% for name, type in types.items() %}cast(null as {{ prata_type(type) }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
  where false
{% endmacro %}

{% macro default__prata_file_path() %}_file{% endmacro %}

{# One thread does all of a read_blob. #}
{% macro default__prata_checksums_sql(files) %}
  {% for some in files | slice(4) if some %}
  select filename as path, size, sha256(content) as sha256 from read_blob({{ prata_path_list(some) }}) {{ 'union all' if not loop.last }}
  {% endfor %}
{% endmacro %}

{# dbt makes the file before any macro runs, and only a plugin can give it a format. #}
{% macro prata_note_file_format() %}
  {% set is_newer = "tags['storage_version'] not similar to 'v(0|1[.][0-4])[.].*'" %}
  {% for file in prata_fetch("select path from duckdb_databases() where type = 'duckdb' and path is not null and database_name = "
    ~ prata_literal(target.database) ~ ' and ' ~ is_newer) %}
    {% do log(file.path ~ ' does not open in DuckDB 1.4, as BI drivers may need. For one that does, add `plugins: [{module:'
      ~ ' prata.warehouse.folder_plugin}]` to the target `' ~ target.name ~ '` in profiles.yml, and build into a new file.', info=true) %}
  {% endfor %}
{% endmacro %}
