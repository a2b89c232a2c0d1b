{# What is in an entity's Bronze: its data batches in landing order, each with its decisions and its verdict on paper. #}
{% macro prata_survey(entity, only_ids=none) %}
  {% set batches = {} %}
  {% set decisions = [] %}
  {% for folder in prata_batch_folders(entity) if only_ids is none or folder.batch_id in only_ids %}
    {% if folder.kind == 'data' %}
      {% do batches.update({folder.batch_id: folder}) %}
      {#- A file and those sent in its place share a slot. #}
      {% set replaced = batches.get(folder.manifest.parent_batch_id) if folder.manifest.parent_batch_id is string else none %}
      {% do folder.update({'slot': (replaced or {}).get('slot') or folder.batch_id, 'decisions': [], 'withdrawn': false}) %}
    {% else %}
      {% do decisions.append(folder) %}
    {% endif %}
  {% endfor %}

  {% for decision in decisions if decision.manifest.parent_batch_id in batches %}
    {% set batch = batches[decision.manifest.parent_batch_id] %}
    {% do batch.decisions.append(decision) %}
    {% if decision.kind == 'discard' and decision.manifest.whole_batch %}{% do batch.update({'withdrawn': true}) %}{% endif %}
    {% if decision.kind == 'acceptance' %}{% do batch.update({'tolerated': decision.manifest.accepted_invalid_count}) %}{% endif %}
  {% endfor %}

  {% set listed = batches.values() | list %}
  {% do prata_check_papers(entity, listed) %}
  {% for batch in listed %}
    {% set depends_on = [entity.version, batch.hold, batch.withdrawn, batch.manifest.get('record_count'),
                         batch.manifest.get('schema_hash'), batch.decisions | map(attribute='batch_id') | list] %}
    {% do batch.update({'fingerprint': local_md5(tojson(depends_on))}) %}
  {% endfor %}
  {% do return({'batches': listed, 'decisions': decisions}) %}
{% endmacro %}

{% macro prata_batch_folders(entity) %}
  {% set folders = {} %}
  {% for file in prata_list_batch_files(entity.bronze_folder) | sort(attribute='path', case_sensitive=true) %}
    {% set batch_id, name = file.path.replace('\\', '/').split('/')[-2:] %}
    {% set folder = folders.setdefault(batch_id, {'batch_id': batch_id, 'files': [], 'manifest': {}, 'kind': 'data'}) %}
    {% if name != 'manifest.json' %}
      {% do folder.files.append(file.path) %}
    {% else %}
      {% set manifest = fromjson((file.content or '').lstrip('\ufeff'), none) %}
      {% if manifest is mapping %}{% do prata_adopt_manifest(folder, manifest, file.path) %}{% endif %}
    {% endif %}
  {% endfor %}
  {% do return(folders.values() | list) %}
{% endmacro %}

{% macro prata_adopt_manifest(folder, manifest, path) %}
  {% if manifest.format_version is number and manifest.format_version > 1 %}
    {% do prata_stop(path ~ ' has format version ' ~ manifest.format_version
      ~ ', and these macros read 1. Upgrade prata, then run `prata generate`.') %}
  {% endif %}
  {% do folder.update({
    'manifest': manifest,
    'kind': manifest.kind if manifest.kind in ['correction', 'acceptance', 'discard'] else 'data',
    'source_file': manifest.get('source_file'),
  }) %}
  {% for name in ['ingestion_at', 'as_of']
    if modules.re.fullmatch('\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{6}', manifest[name] | string) %}
    {% do folder.update({name: manifest[name]}) %}
  {% endfor %}
{% endmacro %}
