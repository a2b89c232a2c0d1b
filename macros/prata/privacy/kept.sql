{#- A batch that has lost records keeps, under `erased` in its manifest, what its outcome and its other records depended on.
    These macros give that back to the load. docs/storage.md describes the fields. #}

{# A struct of what the ledger needs of a manifest's `erased`. `previous` and what follows are about the latest rewriting. #}
{% macro prata_erased_fields(text_sql) %}
  {% do return(prata_json_fields(text_sql, [
    'revision', 'records', 'invalid', 'discarded', 'not_tombstones', 'blanked', 'partitions', 'findings',
    'previous', 'version', 'last_silver', 'last_duplicate', 'last_quarantine',
  ])) %}
{% endmacro %}

{% macro prata_erased_count(name) %}{% do return('coalesce(try_cast(erased.%s as %s), 0)' % (name, prata_type('integer'))) %}{% endmacro %}

{# The entity, with what erasure has left in its Bronze. Where that is nothing, a load's SQL has none of this. #}
{% macro prata_with_erasures(entity) %}
  {% set sql %}
    select
      count(erasure) > 0 as has_erasures, count(case when {{ prata_erased_count('blanked') }} > 0 then 1 end) > 0 as has_blanks,
      count(erased.partitions) > 0 as has_kept_partitions
    from {{ entity.manifests }} as manifests
  {% endset %}
  {% do return(dict(entity, **prata_fetch(sql)[0])) %}
{% endmacro %}

{% macro prata_is_blanked() %}{% do return("coalesce(_metadata_source_record_hash = 'blanked', false)") %}{% endmacro %}

{# The condition that a batch has kept a finding. #}
{% macro prata_has_kept(finding) %}
  {% do return('coalesce(instr(kept_findings, %s) > 0, false)' % prata_literal('"' ~ finding ~ '"')) %}
{% endmacro %}

{# A finding names all that it rests on, so that it lapses when the contract changes that, and outlives a column's renaming. #}
{% macro prata_convention_finding(header, choice, convention) %}
  {% do return('%s %s reads %s' % (local_md5(header), choice.locale or 'any', convention)) %}
{% endmacro %}

{% macro prata_rule_finding(rule, is_met) %}
  {% do return('%s %s' % (local_md5(rule.expect), 'is met' if is_met else 'is broken')) %}
{% endmacro %}

{# The `evidence` of the records that are there, overruled by that of each batch as it came. #}
{% macro prata_with_kept_evidence_sql(entity, columns, reading, evidence) %}
  select batch._origin
    {%- for column in columns %}{% set choice, i = prata_conventions(column, reading), loop.index0 %}{% if choice %},
    case
      {% for header in column.match or [column.name] %}{% for convention in choice.order + ['open'] -%}
      when {{ prata_has_kept(prata_convention_finding(header, choice, convention)) }} then '{{ convention }}'
      {% endfor %}{% endfor %}else found.convention_{{ i }}
    end as convention_{{ i }}
    {%- endif %}{% endfor %}
  from {{ entity.batches }} as batch
  join (select batch_id, kept_findings from {{ entity.manifests }} as manifests) as kept on kept.batch_id = batch._metadata_batch_id
  left join ({{ evidence }}) as found on found._origin = batch._origin
{% endmacro %}

{# Whether a batch breaks a `hold` rule: as it did when it was whole, else as its records say. #}
{% macro prata_breaks_when_whole(rule, is_broken) -%}
  case
    when {{ prata_has_kept(prata_rule_finding(rule, true)) }} then false
    when {{ prata_has_kept(prata_rule_finding(rule, false)) }} then true
    else {{ is_broken }}
  end
{%- endmacro %}

{% macro prata_partition_hash(entity) %}{% do return(prata_hash(prata_fields(entity, entity.partition_by))) %}{% endmacro %}

{# The records, less those whose partition a newer delivery has replaced with records that are erased. #}
{% macro prata_without_kept_partitions_sql(entity, records) %}
  select records.* from ({{ records }}) as records
  join {{ entity.batches }} as batch on batch._origin = records._origin
  anti join (
    select delivery as _kept_by, {{ prata_json_items('erased.partitions', ['hash']) }} as _kept
    from {{ entity.ledger }} where role is not null and erased.partitions is not null
  ) as kept on kept._kept.hash = {{ prata_partition_hash(entity) }} and kept._kept_by > batch._delivery
{% endmacro %}

{# Such a partition has no record to lead to it, so the table is worked out anew when its batch comes or goes. #}
{% macro prata_moves_kept_partitions(entity) %}
  {% do return(entity.strategy == 'replace_partition' and entity.has_kept_partitions
    and prata_batches(entity, 'has_moved and erased.partitions is not null', 'batch_id')) %}
{% endmacro %}
