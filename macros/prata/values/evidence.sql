{# A row for each `_origin` of `rows`. `convention_i` is what settles the values with two readings in the column
   at index i: a decimal mark, a date order, or `open`. None if no column can have such values.

   A batch in which nothing may contradict the locale is not counted, and has no row: the locale decides. #}
{% macro prata_evidence_sql(columns, reading, rows) %}
    {% set inputs = [] %}
    {% set outputs = [] %}
    {% for column in columns %}
        {% set i = loop.index0 %}
        {% set choice = prata_conventions(column, reading) %}
        {% if choice %}
            {% do inputs.append('r.raw_%d as _raw_%d, r.typed_%d as _typed_%d' % (i, i, i, i)) %}
            {% set first, second = choice.order %}
            {% set output -%}
                {% if choice.locale -%}
                    case when sum(_vote_{{ i }}) < 0 then 'open' else '{{ first }}' end
                {%- else -%}
                    case min(nullif(_vote_{{ i }}, 0)) + max(nullif(_vote_{{ i }}, 0))
                        when 2 then '{{ first }}' when -2 then '{{ second }}' else 'open' end
                {%- endif %} as convention_{{ i }}
            {%- endset %}
            {% do outputs.append(output) %}
        {% endif %}
    {% endfor %}
    {% if not outputs %}
        {{ return(none) }}
    {% endif %}
    {% set doubted = prata_doubted_sql(columns, reading, rows) %}
    {% set source -%}
        select r._origin, {{ inputs | join(', ') }} from {{ rows }} as r
        {%- if doubted %} where r._origin in ({{ doubted }}){% endif %}
    {%- endset %}
    {% set votes = prata_steps_sql(source, prata_vote_steps, columns, reading) %}
    {{ return('select _origin, ' ~ outputs | join(', ') ~ ' from (' ~ votes ~ ') as s group by _origin') }}
{% endmacro %}


{# The `_origin` of each row that may contradict the locale. None where no cheap test can tell, or no column needs one. #}
{% macro prata_doubted_sql(columns, reading, rows) %}
    {% set doubts = [] %}
    {% for column in columns %}
        {% set choice = prata_conventions(column, reading) %}
        {% if choice and (not choice.locale or column.get('transform')) %}
            {{ return(none) }}
        {% elif choice %}
            {% set may_contradict = prata_moment_may_contradict
                if column.type in ('date', 'timestamp') else prata_number_may_contradict %}
            {% do doubts.append('when %s then true' % may_contradict(choice.locale, 'raw_' ~ loop.index0)) %}
        {% endif %}
    {% endfor %}
    {{ return('select _origin from %s as r where case %s else false end' % (rows, doubts | join(' ')) if doubts else none) }}
{% endmacro %}


{# A column's two conventions (`order`, the locale's first) and the locale's own; none where values have one reading. #}
{% macro prata_conventions(column, reading) %}
    {% set kind = column.get('type', 'string') %}
    {% if kind in ('integer', 'decimal', 'double') and not column.get('implied_decimals') %}
        {% set locale, both = reading.get('decimal_mark'), [',', '.'] %}
    {% elif kind in ('date', 'timestamp') and not column.get('formats') %}
        {% set locale, both = reading.get('date_order'), ['dmy', 'mdy'] %}
    {% else %}
        {{ return(none) }}
    {% endif %}
    {{ return({'locale': locale, 'order': both[::-1] if locale == both[1] else both}) }}
{% endmacro %}


{# `_vote` is 1 for text that only the first convention reads, -1 for only the second, and else 0 or null. #}
{% macro prata_vote_steps(column, reading, i) %}
    {% set choice = prata_conventions(column, reading) %}
    {% if not choice %}
        {{ return([]) }}
    {% endif %}
    {% set common_vote, vote_steps = (prata_common_moment_vote, prata_moment_vote_steps)
        if column.type in ('date', 'timestamp') else (prata_common_number_vote, prata_number_vote_steps) %}
    {% set common = 'case when _typed_%s then 0 %s end' % (i, common_vote(choice, '_raw_' ~ i)) %}
    {% set steps = prata_text_steps(column, i, common) + vote_steps(column, choice, i) %}
    {% if '_common' in steps[0] %}
        {% set vote = 'coalesce(_common_%s, %s)' % (i, steps[-1]._vote) %}
    {% else %}
        {% set vote = 'case when not %s then %s end' % (prata_arrived_typed(column, reading, i) or 'false', steps[-1]._vote) %}
    {% endif %}
    {% do steps[-1].update({'_vote': vote}) %}
    {{ return(steps) }}
{% endmacro %}
