{#- dbt's own flags and configs, as they apply to prata's models. #}

{# `--empty` and `--sample` try a project's SQL. Part of a batch cannot be loaded, so they load none. #}
{% macro prata_is_trial() %}
  {% do return(true if flags.EMPTY or invocation_args_dict.get('sample') else false) %}
{% endmacro %}

{# Models downstream need a table to read. One that was loaded and then lost must stay missing, or no run would rebuild it. #}
{% macro prata_stand_in(entity) %}
  {% if prata_table_columns(entity.domain, entity.name) %}{% do return(none) %}{% endif %}
  {% if prata_fetch('select 1 as found from ' ~ prata_table('control', 'entities') ~ ' where ' ~ entity.own_rows ~ ' and loaded_at is not null') %}
    {% do prata_stop(entity.id ~ ': its table is missing. Build once without --empty or --sample, which makes it again.') %}
  {% endif %}
  {% do prata_replace_table(entity.table, prata_shape(entity).columns, none) %}
{% endmacro %}

{# `persist_docs` and `grants`. dbt's macros may open its transaction, which would be rolled back if left open. #}
{% macro prata_describe_and_grant(relation) %}
  {% if prata_is_trial() or not (config.get('persist_docs') or config.get('grants')) %}{% do return(none) %}{% endif %}
  {% call statement('prata_begin', auto_begin=true) %}select 1{% endcall %}
  {% do persist_docs(relation, model) %}
  {% do apply_grants(relation, config.get('grants'), should_revoke=true) %}
  {% do adapter.commit() %}
{% endmacro %}

{# For `dbt source freshness`, which takes null for long ago. #}
{% macro prata_last_landing_sql(bronze_schema, name) %}
  {% set files = prata_bronze_files_sql(prata_settings().bronze_root.rstrip('/') ~ '/' ~ bronze_schema ~ '/' ~ name) %}
  {% set moments = [] %}
  {% for file in prata_fetch('select content from (' ~ files ~ ') as files where content is not null') %}
    {% set manifest = fromjson(file.content, {}) %}
    {% do moments.append(manifest.ingestion_at) if manifest.kind == 'data' and manifest.ingestion_at %}
  {% endfor %}
  {% do prata_drop_staged() %}
  select cast({{ prata_literal(moments | max) if moments else 'null' }} as {{ prata_type('timestamp') }})
{% endmacro %}

{# As `parse_storage` does. It names only the scheme, as the rest may hold a password. #}
{% macro prata_checked_root(root) %}
  {% set url = modules.re.match('\\s*([A-Za-z][A-Za-z0-9+.-]+):[/:]', root) %}
  {% if url and not modules.re.fullmatch('(s3a?|az|abfss?)://[\\w.-]+(@[\\w.]+)?(/[^?#*\\[]*)?', root) %}
    {% do prata_stop("Bronze's root is a URL (" ~ url[1] ~ ') that prata cannot use. Set PRATA_BRONZE_ROOT, or `bronze_root` in'
      ~ ' prata.yml, to a folder, s3://bucket/folder or abfs://container/folder, with no login in it.') %}
  {% endif %}
  {% do return(root) %}
{% endmacro %}
