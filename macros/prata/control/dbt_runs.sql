{#- Schedulers run dbt in folders that they throw away, so each run leaves its results in the warehouse, for the next scan.
    `results` and `graph` are the parts of run_results.json and manifest.json that `meta` needs, in their shape. #}

{% macro prata_dbt_runs_types() %}
  {% do return({'invocation_id': prata_type('string'), 'ended_at': prata_type('timestamp'), 'results': prata_type('string'), 'graph': prata_type('string')}) %}
{% endmacro %}

{% macro prata_record_dbt_run(results) %}
  {% set table, now = prata_table('control', 'dbt_runs'), modules.datetime.datetime.now(modules.pytz.utc) %}
  {% set run = {
    'metadata': {'invocation_id': invocation_id, 'generated_at': now.isoformat()},
    'args': {'which': flags.WHICH, 'empty': prata_is_trial()},
    'results': prata_dbt_outcomes(results),
  } %}
  {#- Only the newest graph is read. Without transactions, clearing the others could collide with a run beside this one. #}
  {% do prata_execute('update ' ~ table ~ ' set graph = null where graph is not null') if prata_has_transactions() %}
  {% do prata_execute('insert into ' ~ table ~ ' values (' ~ [
    prata_literal(invocation_id), prata_timestamp(now.replace(tzinfo=none)), prata_literal(tojson(run)), prata_literal(tojson(prata_dbt_graph())),
  ] | join(', ') ~ ')') %}
{% endmacro %}

{% macro prata_dbt_outcomes(results) %}
  {% set outcomes = [] %}
  {% for result in results %}
    {% set timing = [] %}
    {% for step in result.timing if step.name == 'execute' and step.completed_at %}
      {% do timing.append({'name': step.name, 'started_at': step.started_at.isoformat() ~ 'Z', 'completed_at': step.completed_at.isoformat() ~ 'Z'}) %}
    {% endfor %}
    {% do outcomes.append({
      'unique_id': result.node.unique_id, 'status': result.status | string, 'timing': timing, 'execution_time': result.execution_time,
      'failures': result.failures, 'message': prata_error_without_values(result.message or '') if result.status == 'error' else none,
    }) %}
  {% endfor %}
  {% do return(outcomes) %}
{% endmacro %}

{# An engine's words may quote data, and this statement is logged. `without_values`, in Python, words what is left. #}
{% macro prata_error_without_values(message) %}
  {% set body = modules.re.sub('\\A\\s*(?:Runtime|Database) Error.*\\n', '', message).strip() %}
  {% if modules.re.match('(?:Binder|Catalog|Parser|Compilation) Error\\b|\\[(?:UNRESOLVED_|TABLE_OR_VIEW_NOT_FOUND|PARSE_SYNTAX_ERROR)', body) %}
    {% do return(body.split('\n\n')[0]) %}
  {% endif %}
  {% set kind = modules.re.search('(?m)^\\s*(?:[A-Z][a-zA-Z]+ ){1,3}Error:|\\[[A-Z_.]+\\]', body) %}
  {% do return(kind[0] if kind else '') %}
{% endmacro %}

{% macro prata_dbt_graph() %}
  {% set kept = {'metadata': {}, 'nodes': {}, 'sources': {}, 'groups': {}} %}
  {% set names = ['resource_type', 'name', 'tags', 'path', 'original_file_path', 'description', 'group', 'schema', 'alias', 'column_name', 'attached_node', 'source_name', 'identifier'] %}
  {% for kind in ['nodes', 'sources'] %}
    {% for key, node in graph[kind].items() %}
      {% set config, is_bronze = node.config, kind == 'sources' and node.source_name.startswith('bronze_') %}
      {% set entry = {
        'config': {'materialized': config.get('materialized'), 'schema': config.get('schema'), 'alias': config.get('alias')},
        'depends_on': {'nodes': (node.depends_on or {}).get('nodes', [])},
        'test_metadata': {'name': node.test_metadata.name} if node.test_metadata else none,
        'meta': {}, 'columns': {},
      } %}
      {% for name in names if name in node %}{% do entry.update({name: node[name]}) %}{% endfor %}
      {% set metas = [] if is_bronze else [(entry.meta, node.meta), (entry.meta, config.meta)] %}
      {% for name, column in (node.columns or {}).items() if not is_bronze and config.materialized != 'prata_silver' %}
        {% do entry.columns.update({name: {'meta': {} }}) %}
        {% do metas.extend([(entry.columns[name].meta, column.meta), (entry.columns[name].meta, (column.config or {}).meta)]) %}
      {% endfor %}
      {#- YAML's dates have no JSON, and of a list or a map only an owner's is read. #}
      {% for plain, given in metas if given %}
        {% for name, value in given.items() %}
          {% set is_plain = value is string or value is number or value is none %}
          {% do plain.update({name: value if is_plain else value | string if value.isoformat or 'owner' in name | string else []}) %}
        {% endfor %}
      {% endfor %}
      {% do kept[kind].update({key: entry}) %}
    {% endfor %}
  {% endfor %}
  {% for key, group in graph.groups.items() %}
    {% do kept.groups.update({key: {'name': group.name, 'owner': {'name': group.owner.name or none, 'email': group.owner.email or none} }}) %}
  {% endfor %}
  {% do return(kept) %}
{% endmacro %}
