{# Makes the tables and schemas that entities share. Two threads that create one thing conflict, so the first to come
   does it for all, and the others wait. `graph` is the only object that dbt gives to all of them. #}
{% macro prata_prepare_warehouse() %}
  {% set work = graph.setdefault('prata_preparation_' ~ invocation_id, {'by': model.unique_id}) %}
  {% if work.by == model.unique_id %}
    {% set selected = graph.nodes.values() | selectattr('config.materialized', 'eq', 'prata_silver')
      | selectattr('unique_id', 'in', selected_resources) %}
    {% for node in selected | unique(attribute='config.meta.prata.domain') if node.schema != node.config.meta.prata.domain %}
      {% do prata_create_schema(node.config.meta.prata.domain) %}
    {% endfor %}
  {% else %}
    {#- Jinja cannot sleep. The bound is for a first thread that failed. #}
    {% for _ in range(3000) %}
      {% if work.is_done %}{% break %}{% endif %}
      {% do prata_fetch('select 1 as waiting') %}
    {% endfor %}
  {% endif %}
  {% do prata_ensure_own_tables() if not work.is_done %}
  {% do work.update({'is_done': true}) %}
{% endmacro %}
