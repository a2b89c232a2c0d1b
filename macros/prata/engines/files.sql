{# Selects `path` and `content` of each file in a folder's batches. Only manifests have content. #}
{% macro prata_list_batch_files(folder) %}{% do return(adapter.dispatch('prata_list_batch_files')(folder)) %}{% endmacro %}
{% macro default__prata_list_batch_files(folder) %}
  {% set batches = modules.re.sub('([*?\\[])', '[\\1]', folder) ~ '/[!.]*/' %}
  {% do return(prata_fetch(
    'select file as path, null as content from glob(' ~ prata_literal(batches ~ '*.parquet') ~ ') union all '
    ~ 'select filename, try(decode(content)) from read_blob(' ~ prata_literal(batches ~ 'manifest.json') ~ ')'
  )) %}
{% endmacro %}
{#- Through tables, because a query over a folder that is not there yet would fail. #}
{% macro spark__prata_list_batch_files(folder) %}
  {% set location = prata_literal(prata_hadoop_path(folder)) %}
  {% set selects = [] %}
  {% for pattern, content in [('*.parquet', 'null'), ('manifest.json', 'cast(content as string)')] %}
    {% set table = prata_vacant_staging_table('files_' ~ loop.index) %}
    {% do prata_execute('create table ' ~ table ~ " using binaryFile options (recursiveFileLookup 'true', __globPaths__ 'false', pathGlobFilter '"
      ~ pattern ~ "') location " ~ location) %}
    {% do selects.append('select path, ' ~ content ~ ' as content from ' ~ table) %}
  {% endfor %}
  {% do return(prata_fetch(prata_union(selects))) %}
{% endmacro %}

{# Spark would take a table's relative location to be under its own warehouse. `set` runs on the driver. #}
{% macro prata_hadoop_path(path) %}
  {% if modules.re.match('/|[A-Za-z0-9]+:', path) %}{% do return(path) %}{% endif %}
  {% do return(prata_fetch('set prata.folder=${system:user.dir}')[0].value ~ '/' ~ path) %}
{% endmacro %}

{# A relation over Parquet files that all have the columns that will be read. #}
{% macro prata_parquet(files) %}{% do return(adapter.dispatch('prata_parquet')(files)) %}{% endmacro %}
{% macro default__prata_parquet(files) %}
  read_parquet({{ prata_path_list(files) }}, hive_partitioning = false)
{% endmacro %}
{% macro spark__prata_parquet(files, types={}) %}
  {% set view = 'prata_bronze_' ~ local_md5(tojson([files, types])) %}
  {% set escaped = modules.re.sub('([*?{},\\[\\]\\\\])', '\\\\\\1', files | join('\n')).split('\n') %}
  {% set root = escaped[0].rsplit('/', 2)[0] ~ '/' %}
  {% set sql %}
    create or replace temporary view {{ view }}
    {% if types %}({% for name, type in types.items() %}{{ name }} {{ prata_type(type) }}{{ ', ' if not loop.last }}{% endfor %}){% endif %}
    using parquet options (path {{ prata_literal(root ~ '{' ~ escaped | join(',') | replace(root, '') ~ '}') }})
  {% endset %}
  {% do prata_execute(sql) %}
  {% do return(view) %}
{% endmacro %}

{# Selects `_file` and the given columns, null where a file lacks one. #}
{% macro prata_any_parquet(files, types) %}{% do return(adapter.dispatch('prata_any_parquet')(files, types)) %}{% endmacro %}
{% macro default__prata_any_parquet(files, types) %}
  select * from read_parquet({{ prata_path_list(files) }}, filename = '_file', union_by_name = true, hive_partitioning = false)
  union all by name
  select {% for name, type in types.items() %}cast(null as {{ prata_type(type) }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
  where false
{% endmacro %}
{% macro spark__prata_any_parquet(files, types) %}
  select *, url_decode(replace(input_file_name(), '+', '%2B')) as _file from {{ spark__prata_parquet(files, types) }}
{% endmacro %}

{% macro prata_path_list(files) %}
  [{% for file in files %}'{{ modules.re.sub('([*?\\[])', '[\\1]', file) | replace("'", "''") }}'{{ ', ' if not loop.last }}{% endfor %}]
{% endmacro %}
