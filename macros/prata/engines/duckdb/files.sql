{% macro default__prata_list_batch_files(folder) %}
  {% set batches = modules.re.sub('([*?\\[])', '[\\1]', folder) ~ '/[!.]*/' %}
  {% do return(prata_fetch(
    'select file as path, null as content from glob(' ~ prata_literal(batches ~ '*.parquet') ~ ') union all '
    ~ 'select filename, try(decode(content)) from read_blob(' ~ prata_literal(batches ~ 'manifest.json') ~ ')'
  )) %}
{% endmacro %}

{% macro default__prata_parquet(files) %}
  read_parquet({{ prata_path_list(files) }}, hive_partitioning = false)
{% endmacro %}

{% macro default__prata_any_parquet(files, types) %}
  select * from read_parquet({{ prata_path_list(files) }}, filename = '_file', union_by_name = true, hive_partitioning = false)
  union all by name
  select {% for name, type in types.items() %}cast(null as {{ prata_type(type) }}) as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
  where false
{% endmacro %}
