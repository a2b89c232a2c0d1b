{# Reads `raw_i` of `rows` into `value_i` and `error_i`, for the column at each index i, beside the columns in `keep`.

   `rows` also has `_origin`, the batch whose evidence applies, and `typed_i`, whether the cell arrived typed.
   `evidence` holds the result of prata_evidence_sql, or is none.
   `reading.lookups`, from prata_stage_lookups, has the answers for some columns. #}
{% macro prata_values_sql(columns, reading, rows, evidence, keep) %}
    {% set inputs = [] %}
    {% set outputs = keep | list %}
    {% set lookups = reading.get('lookups', {}) %}
    {% for name in keep %}
        {% do inputs.append('r.' ~ name) %}
    {% endfor %}
    {% for column in columns %}
        {% set i = loop.index0 %}
        {% do inputs.append('r.raw_%d as _raw_%d, r.typed_%d as _typed_%d' % (i, i, i, i)) if i not in lookups %}
        {% for answer in ['value', 'error', column.get('repeated_hour') and 'repeated_hour', column.get('transform_errors') and '_input'] if answer %}
            {% do outputs.append('%s_%d' % (answer, i)) %}
            {% do inputs.append('lookup_{0}.{1}_0 as {1}_{0}'.format(i, answer)) if i in lookups %}
        {% endfor %}
        {% set choice = prata_conventions(column, reading) %}
        {% if choice and i not in lookups %}
            {% set settled = 'e.convention_%d, ' % i if evidence else '' %}
            {% do inputs.append("coalesce(%s'%s') as _convention_%d" % (settled, choice.locale or 'open', i)) %}
        {% endif %}
    {% endfor %}
    {% set source -%}
        select {{ inputs | join(', ') }} from {{ rows }} as r
        {%- if evidence %} left join {{ evidence }} as e on e._origin = r._origin{% endif %}
        {%- for i, lookup in lookups.items() %}
        left join {{ lookup.table }} as lookup_{{ i }} on {{ prata_same_values('r', 'lookup_%d' % i, lookup.by) }}
        {%- endfor %}
    {%- endset %}
    {% set steps = prata_steps_sql(source, prata_value_steps, columns, reading) %}
    {{ return('select ' ~ outputs | join(', ') ~ ' from (' ~ steps ~ ') as s') }}
{% endmacro %}


{# Most cells are in a common form that one test recognises (`_common`). Only the others are cleaned (`_text`) and
   go through the type's whole grammar (`_read`, `_ambiguous`). #}
{% macro prata_value_steps(column, reading, i) %}
    {% set kind = column.get('type', 'string') %}
    {% set text = '_text_' ~ i %}
    {% set corrupt = "contains(%s, '\ufffd')" % text %}
    {% if kind == 'string' %}
        {% set steps = prata_text_steps(column, i) %}
        {% set read = text %}
        {% set faults = [[corrupt, 'corrupt_string']] %}
        {% if column.get('identifiers') %}
            {% do steps.extend(prata_identifier_steps(column, reading, i)) %}
            {% set read = '_identifier_' ~ i %}
            {% do faults.append(['%s is null and %s is not null' % (read, text), 'invalid_value']) %}
        {% endif %}
    {% else %}
        {% set common, parse = {
            'boolean': (prata_common_boolean, prata_boolean_steps),
            'date': (prata_common_moment, prata_moment_steps),
            'timestamp': (prata_common_moment, prata_moment_steps),
        }.get(kind, (prata_common_number, prata_number_steps)) %}
        {% set steps = prata_text_steps(column, i, common(column, reading, i)) + parse(column, reading, i) %}
        {% set read = '_read_' ~ i %}
        {% if '_common' in steps[0] %}
            {% do steps[-1].update({'_read': 'coalesce(_common_%s, %s)' % (i, steps[-1]._read)}) %}
        {% endif %}
        {% set faults = [[corrupt, 'corrupt_string']]
            + ([['_ambiguous_' ~ i, 'ambiguous_value']] if '_ambiguous' in steps[-1] else [])
            + [[text ~ ' is not null', prata_unreadable_rule(kind)]] %}
    {% endif %}
    {{ return(steps + prata_verdict_steps(column, i, read, faults)
        + (prata_repeated_hour_steps(reading, i) if column.get('repeated_hour') else [])) }}
{% endmacro %}
