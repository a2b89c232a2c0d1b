{#- Through tables, because a query over a folder that is not there yet would fail. #}
{% macro spark__prata_bronze_files_sql(folder) %}
  {% do prata_stop('Spark reads Bronze only from a folder. Mount the store, and give that as `bronze_root`.') if '://' in folder %}
  {% set location = prata_literal(prata_hadoop_path(folder)) %}
  {% set selects = [] %}
  {% for pattern, content in [('*.parquet', 'null'), ('manifest.json', 'cast(content as string)')] %}
    {% set table = prata_vacant_staging_table('files_' ~ loop.index) %}
    {% do prata_execute('create table ' ~ table ~ " using binaryFile options (recursiveFileLookup 'true', __globPaths__ 'false', pathGlobFilter '"
      ~ pattern ~ "') location " ~ location) %}
    {% do selects.append('select path, length as size, unix_seconds(modificationTime) as modified, ' ~ content ~ ' as content from ' ~ table) %}
  {% endfor %}
  {% do return(prata_union(selects)) %}
{% endmacro %}

{% macro spark__prata_parquet(files, types={}, format='parquet') %}
  {% set view = 'prata_bronze_' ~ local_md5(tojson([files, types, format])) %}
  {% set escaped = modules.re.sub('([*?{},\\[\\]\\\\])', '\\\\\\1', files | join('\n')).split('\n') %}
  {% set root = escaped[0].rsplit('/', 2)[0] ~ '/' %}
  {% set sql %}
    create or replace temporary view {{ view }}
    {% if types %}({% for name, type in types.items() %}{{ name }} {{ prata_type(type) }}{{ ', ' if not loop.last }}{% endfor %}){% endif %}
    using {{ format }} options (path {{ prata_literal(root ~ '{' ~ escaped | join(',') | replace(root, '') ~ '}') }})
  {% endset %}
  {% do prata_execute(sql) %}
  {% do return(view) %}
{% endmacro %}

{% macro spark__prata_is_staging_cheap() %}{% do return(false) %}{% endmacro %}

{% macro spark__prata_any_parquet(files, types) %}
  select *, input_file_name() as _file from {{ spark__prata_parquet(files, types) }}
{% endmacro %}

{% macro spark__prata_file_path() %}url_decode(replace(_file, '+', '%2B')){% endmacro %}

{% macro spark__prata_checksums_sql(files) %}
  select path, length as size, sha2(content, 256) as sha256 from {{ spark__prata_parquet(files, format='binaryFile') }}
{% endmacro %}
