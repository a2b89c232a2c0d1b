{# Selects the `path`, `size`, `modified` (in seconds) and `content` of each file in a folder's batches. Only manifests have content. #}
{% macro prata_bronze_files_sql(folder) %}{% do return(adapter.dispatch('prata_bronze_files_sql')(folder)) %}{% endmacro %}

{% macro prata_is_on_windows() %}{% do return(env_var('OS', '') == 'Windows_NT') %}{% endmacro %}

{# Spark would take a table's relative location to be under its own warehouse. `set` runs on the driver. #}
{% macro prata_hadoop_path(path) %}
  {% set path = path.replace('\\', '/') if prata_is_on_windows() else path %}
  {% if modules.re.match('/|[A-Za-z0-9]+:', path) %}{% do return(path) %}{% endif %}
  {% do return(prata_fetch('set prata.folder=${system:user.dir}')[0].value ~ '/' ~ path) %}
{% endmacro %}

{# A relation over Parquet files that all have the columns that will be read. #}
{% macro prata_parquet(files) %}{% do return(adapter.dispatch('prata_parquet')(files)) %}{% endmacro %}

{# Whether a stage costs little more than its rows do. On Spark each is a job of its own. #}
{% macro prata_is_staging_cheap() %}{% do return(adapter.dispatch('prata_is_staging_cheap')()) %}{% endmacro %}

{# Selects `_file` and the given columns, null where a file lacks one. #}
{% macro prata_any_parquet(files, types) %}{% do return(adapter.dispatch('prata_any_parquet')(files, types)) %}{% endmacro %}

{# The path that `_file` stands for. It is dear on Spark, so ask for it once a file and not once a row. #}
{% macro prata_file_path() %}{% do return(adapter.dispatch('prata_file_path')()) %}{% endmacro %}

{% macro prata_path_list(files) %}
  [{% for file in files %}'{{ modules.re.sub('([*?\\[])', '[\\1]', file) | replace("'", "''") }}'{{ ', ' if not loop.last }}{% endfor %}]
{% endmacro %}

{# Selects the `path`, `size` and `sha256` of these files. #}
{% macro prata_checksums_sql(files) %}{% do return(adapter.dispatch('prata_checksums_sql')(files)) %}{% endmacro %}
