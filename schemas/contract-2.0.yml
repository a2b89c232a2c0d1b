# Yamale schema of template 2.0. Its `flat_file` also checks contracts/<Domain>_<Source>/<entity>.yml.
config: include('config')
entities: list(include('entity'), min=1)
---
config:
  template_version: enum('2.0')
  source_type: enum('file', 'relational')
  source_system: map()
  locale: str(required=False)
  timezone: str(required=False)
  tags: map(str(), required=False)

entity:
  name: str(min=1)
  path: str(min=1, required=False)
  query: str(min=1, required=False)
  <<: &technical_keys
    description: str(required=False)
    tags: map(str(), required=False)
    locale: str(required=False)
    timezone: str(required=False)
    file: include('file', required=False)
    cursor_column: str(min=1, required=False)
    cursor_lookback: str(required=False)
    load_type: enum('incremental', 'full', required=False)
    write_strategy: >-
      enum('merge', 'append', 'append_dedup', 'overwrite', 'replace_partition', 'scd2', 'versioned_append',
      'scd1', 'upsert', 'incremental_merge', required=False)
    primary_key: include('texts', required=False)
    required_columns: include('texts', required=False)
    data_types: map(include('data_type'), required=False)
    columns: map(include('column', required=False), required=False)
    deduplication: include('deduplication', required=False)
    null_values: include('texts', required=False)
    ignore_columns: include('texts', required=False)
    partition_by: include('texts', required=False)
    track_columns: include('texts', required=False)
    delete_when: str(min=1, required=False)
    on_invalid_record: enum('quarantine', 'fail', required=False)
    on_schema_drift: enum('block', 'ignore', 'evolve', required=False)
    max_reject_percent: num(min=0, max=100, required=False)
    min_quality_score: num(min=0, max=100, required=False)
    freshness: include('freshness', required=False)
    checks: list(str(min=1), map(), required=False)
    serve: bool(required=False)

flat_file:
  domain: str(required=False)
  entity: str(required=False)
  source_layer: enum('bronze', required=False)
  target_layer: enum('silver_tecnica', required=False)
  <<: *technical_keys

file:
  format: enum('csv', 'xlsx', 'xls', 'parquet', 'json', 'jsonl', required=False)
  encoding: str(required=False)
  delimiter: str(required=False)
  header_line: int(min=1, required=False)
  sheet: str(min=1, required=False)
  as_of_format: str(required=False)

column:
  source: include('texts', required=False)
  description: str(required=False)
  tags: map(str(), required=False)
  case: enum('upper', 'lower', required=False)
  format: include('texts', required=False)
  null_values: include('texts', required=False)
  round: bool(required=False)
  valid_values: list(str(), min=1, required=False)
  pattern: str(min=1, required=False)
  min: str(required=False)
  max: str(required=False)
  transform: str(min=1, required=False)
  may_be_absent: bool(required=False)
  references: str(required=False)

deduplication:
  keys: include('texts', required=False)
  order_by: include('texts', required=False)

freshness:
  column: str(required=False)
  max_age: str()

texts: any(list(str()), str())

data_type: >-
  regex('^(string|integer|double|boolean|date|timestamp|decimal( *[(] *[0-9]{1,3} *, *[0-9]{1,3} *[)])?)$',
  name='one of string, integer, decimal(p,s), double, boolean, date, timestamp')
