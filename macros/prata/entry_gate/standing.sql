{# Numbers the batches from oldest to newest (`origin`), and stages the catalog that rows look their batch up in. #}
{% macro prata_stage_catalog(entity, batches) %}
  {% set snapshots = {} %}
  {% for batch in batches %}{% do batch.update({'age': [batch.as_of or '', batch.ingestion_at or '', batch.batch_id]}) %}{% endfor %}
  {% for batch in batches | sort(attribute='age') %}
    {#- Under incremental loads, each batch is a delivery of its own. #}
    {% set delivery = snapshots.setdefault(batch.as_of, loop.index) if entity.is_full else loop.index %}
    {% do batch.update({'origin': loop.index, 'delivery': delivery}) %}
  {% endfor %}
  {% set types = {
    'origin': 'integer', 'delivery': 'integer', 'batch_id': 'string', 'ingestion_at': 'timestamp', 'as_of': 'timestamp',
    'source_file': 'string', 'is_reprocess': 'boolean'
  } %}
  {% set catalog %}
    select
      origin as _origin, delivery as _delivery, batch_id as _metadata_batch_id, ingestion_at as _metadata_ingestion_at,
      as_of as _metadata_as_of, source_file as _metadata_source_file, coalesce(is_reprocess, false) as _metadata_is_reprocess
    from ({{ prata_records(prata_pluck(batches, types), types) }}) as batches
  {% endset %}
  {#- As a table it would bring DuckDB's hidden `rowid` into each join, and a source may have a column of that name. #}
  {% do entity.update({'catalog': '(select * from ' ~ prata_stage('catalog', catalog) ~ ')'}) %}
{% endmacro %}

{# From the outcomes of all batches: which are replaced, which block, and what `role` each has in the table. #}
{% macro prata_settle_standing(entity, batches) %}
  {% set holders = {} %}
  {% for batch in batches if batch.outcome == 'accepted' %}{% do holders.update({batch.slot: batch.batch_id}) %}{% endfor %}

  {% set deliveries = {} %}
  {% for batch in batches | sort(attribute='origin') %}
    {% do batch.update({'is_replaced': holders.get(batch.slot, '') > batch.batch_id, 'is_blocking': false, 'role': none}) %}
    {% if batch.outcome != 'withdrawn' and not batch.is_replaced %}
      {% set delivery = deliveries.setdefault(batch.delivery, {'parts': [], 'held': [], 'is_whole': true}) %}
      {% do delivery['parts' if batch.outcome == 'accepted' else 'held'].append(batch) %}
      {#- A held resend leaves the part that it would have replaced standing. #}
      {% if batch.outcome != 'accepted' and batch.slot not in holders %}{% do delivery.update({'is_whole': false}) %}{% endif %}
    {% endif %}
  {% endfor %}

  {% do prata_mark_blocking(entity, deliveries.values() | list) %}
  {% for delivery in prata_contributing(entity, deliveries.values() | selectattr('parts') | list) %}
    {#- A snapshot acts as one, so a change in any part is a change in all. #}
    {% set as_one = entity.is_full and delivery.is_whole and (entity.sweeps or entity.strategy in ['overwrite', 'replace_partition']) %}
    {% set role = 'snapshot ' ~ local_md5(delivery.parts | map(attribute='batch_id') | join(' ')) if as_one else 'rows' %}
    {% for batch in delivery.parts %}{% do batch.update({'role': role}) %}{% endfor %}
  {% endfor %}
{% endmacro %}

{% macro prata_mark_blocking(entity, deliveries) %}
  {% set newer_supersedes = not entity.keeps_history and (entity.is_full or entity.strategy == 'overwrite') %}
  {% for delivery in deliveries | reverse %}
    {% for batch in delivery.held %}{% do batch.update({'is_blocking': true}) %}{% endfor %}
    {% if newer_supersedes and delivery.parts and delivery.is_whole %}{% break %}{% endif %}
  {% endfor %}
{% endmacro %}

{# The accepted deliveries that can have a say in the table, oldest first. #}
{% macro prata_contributing(entity, deliveries) %}
  {% if entity.strategy == 'overwrite' %}
    {% do return((deliveries | selectattr('is_whole') | list)[-1:]) %}
  {% elif entity.strategy == 'replace_partition' %}
    {% do return(deliveries | selectattr('is_whole') | list) %}
  {% elif entity.sweeps and not entity.keeps_history %}
    {#- A whole snapshot with nothing in quarantine settles every key. #}
    {% for delivery in deliveries | reverse %}
      {% if delivery.is_whole and not delivery.parts | sum(attribute='record_count_quarantine') %}
        {% do return(deliveries[loop.revindex0:]) %}
      {% endif %}
    {% endfor %}
  {% endif %}
  {% do return(deliveries) %}
{% endmacro %}
