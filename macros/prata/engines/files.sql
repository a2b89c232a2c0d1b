{# Selects `path` and `content` of each file in a folder's batches. Only manifests have content. #}
{% macro prata_list_batch_files(folder) %}{% do return(adapter.dispatch('prata_list_batch_files')(folder)) %}{% endmacro %}
{% macro default__prata_list_batch_files(folder) %}
  {% set batches = modules.re.sub('([*?\\[])', '[\\1]', folder) ~ '/[!.]*/' %}
  {% do return(prata_fetch(
    'select file as path, null as content from glob(' ~ prata_literal(batches ~ '*.parquet') ~ ') union all '
    ~ 'select filename, try(decode(content)) from read_blob(' ~ prata_literal(batches ~ 'manifest.json') ~ ')'
  )) %}
{% endmacro %}

{# A relation over Parquet files that all have the columns that will be read. #}
{% macro prata_parquet(files) %}{% do return(adapter.dispatch('prata_parquet')(files)) %}{% endmacro %}
{% macro default__prata_parquet(files) %}
  read_parquet({{ prata_path_list(files) }}, hive_partitioning = false)
{% endmacro %}

{# Selects `_file` and the given columns, null where a file lacks one. #}
{% macro prata_any_parquet(files, types) %}{% do return(adapter.dispatch('prata_any_parquet')(files, types)) %}{% endmacro %}
{% macro default__prata_any_parquet(files, types) %}
  select *, filename as _file from read_parquet({{ prata_path_list(files) }}, union_by_name = true, hive_partitioning = false)
  union all by name
  select {% for name, type in types.items() %}cast(null as {{ prata_type(type) }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
  where false
{% endmacro %}

{% macro prata_path_list(files) %}
  [{% for file in files %}'{{ modules.re.sub('([*?\\[])', '[\\1]', file) | replace("'", "''") }}'{{ ', ' if not loop.last }}{% endfor %}]
{% endmacro %}
