{#- DuckDB keeps every block that it reads or writes, up to its limit, and fresh memory is slower than used.
    A lower limit, for a while, makes it use the same memory again. #}

{# This cannot fail a load, since the staged records can give way. #}
{% macro default__prata_bound_memory(columns) %}
  {% do prata_lower_limit('case when staged > 1e9 then staged end', '2e6 * %d' % columns) %}
{% endmacro %}

{# A thread holds a few copies of 2,048 rows at once. Where the longest texts are not known, as in a lake, the limit stays. #}
{% macro default__prata_stage_picked(name, sql, tables, columns) %}
  {% if prata_is_lake() %}{% do return(prata_stage(name, sql)) %}{% endif %}
  {% set widest %}
    (select case when count(width) = count(*) then sum(width) end from (
      {% for table in tables %}
      select unnest(widths) as width from (
        select [0{% for column in columns if column.type == 'string' %},
          try_cast(regexp_extract(cast(stats({{ adapter.quote(column.name) }}) as varchar), '(?i)max.string.length.?: (\d+)', 1) as double)
        {%- endfor %}] as widths from {{ table }} limit 1
      ) {{ 'union all' if not loop.last }}
      {% endfor %}
    ))
  {% endset %}
  {% set is_lowered = prata_lower_limit('2 * staged', '2e6 * %d + 8 * 2048 * %s' % (columns | length, widest)) %}
  {% set staged = prata_stage(name, sql) %}
  {% do prata_configure_engine() if is_lowered %}
  {% do return(staged) %}
{% endmacro %}

{#- To the bytes `for_tables`, which may read those `staged`, and some more `for_a_thread`. Returns whether it did.
    The limit is the whole database's, so this is not for a build of several threads. #}
{% macro prata_lower_limit(for_tables, for_a_thread) %}
  {% set sql %}
    select current_setting('memory_limit') as memory_limit, {{ for_tables }} + current_setting('threads') * (200e6 + {{ for_a_thread }}) as bound
    from (select sum(memory_usage_bytes) as staged from duckdb_memory() where tag = 'IN_MEMORY_TABLE')
  {% endset %}
  {% set is_lower = "bound < try(parse_formatted_bytes(memory_limit)) and current_setting('temp_directory') <> ''" %}
  {% set found = prata_fetch('select * from (' ~ sql ~ ') where ' ~ is_lower) | first if target.threads == 1 %}
  {% if not found %}{% do return(false) %}{% endif %}
  {#- Only the first is kept, since each reading of it is rounded down. #}
  {% do graph.setdefault('prata_memory_limit', found.memory_limit) %}
  {% do prata_execute("set memory_limit = '%dB'" % found.bound) %}
  {% do return(true) %}
{% endmacro %}
