{# SQL for a sentence on the rule that `error_sql` names; null for no error. It never quotes the value. #}
{% macro prata_error_sentence(column, reading, error_sql) -%}
    {%- set kind, setting = column.get('type', 'string'), 'columns.' ~ column.name -%}
    {%- set sentences = {'corrupt_string':
        'holds a character that was lost in decoding (U+FFFD). Check file.encoding, or have the source send it again.'} -%}
    {%- if column.get('key') -%}
        {%- do sentences.update({'missing_key': 'is empty, and it is part of the key.'}) -%}
    {%- elif column.get('required') -%}
        {%- do sentences.update({'missing_required': 'is empty, and it is required (required_columns).'}) -%}
    {%- endif -%}
    {%- do sentences.update(prata_type_sentences(column, reading, setting)) -%}
    {%- set rules = [] -%}
    {%- for rule in ('valid_values', 'pattern', 'min', 'max') if column.get(rule) is not none -%}
        {%- do rules.append(setting ~ '.' ~ rule ~ (' (%s)' % column[rule] if rule in ('min', 'max') else '')) -%}
    {%- endfor -%}
    {%- if rules -%}
        {%- do sentences.update({'invalid_value': 'has a value that is not allowed by ' ~ rules | join(' or ') ~ '.'}) -%}
    {%- endif -%}
    {%- if column.get('transform') -%}
        {%- do sentences.update({'transformation_error': 'has a value on which ' ~ setting ~ '.transform fails.'}) -%}
    {%- endif -%}
    case {{ error_sql }}
    {%- for rule, sentence in sentences.items() %} when '{{ rule }}' then {{ prata_literal(column.name ~ ' ' ~ sentence) }}{% endfor %} end
{%- endmacro %}


{% macro prata_type_sentences(column, reading, setting) %}
    {% set kind = column.get('type', 'string') %}
    {% set as_null = ' If the text stands for no value, list it in ' ~ setting ~ '.null_values.' %}
    {% set choice = prata_conventions(column, reading) %}
    {% set unsettled = 'most of the batch contradicts the locale' if choice and choice.locale else 'the batch does not settle which' %}
    {% if kind == 'string' %}
        {{ return({}) }}
    {% elif kind == 'boolean' %}
        {{ return({'invalid_type': 'is not a boolean such as true/false, 1/0 or sim/não. Map other words with '
            ~ setting ~ '.transform.' ~ as_null}) }}
    {% elif column.get('formats') and kind in ('date', 'timestamp') %}
        {{ return({'invalid_date': 'is not a real %s in the form of %s.format (%s).' % (kind, setting, column.formats | join(' or ')) ~ as_null}) }}
    {% elif kind in ('date', 'timestamp') %}
        {{ return({
            'invalid_date': 'is not a real %s in a known form. State another form in %s.format.' % (kind, setting) ~ as_null,
            'ambiguous_value': 'has two readings: its year has two digits, or day and month could be swapped and %s. Set %s.format or, for day and month, the locale that the source writes in.' % (unsettled, setting),
        }) }}
    {% endif %}
    {% set sentences = {'ambiguous_value':
        'has two readings: its point or comma could mark decimals or thousands, and %s. Set the locale that the source writes in.' % unsettled} %}
    {% if kind == 'decimal' %}
        {% set advice = ' For more digits, widen it in data_types' ~ ('.' if column.get('round') else ' or set ' ~ setting ~ '.round.') %}
        {% do sentences.update({'invalid_decimal': 'is not a number that fits decimal(%d,%d).' % prata_precision_and_scale(column) ~ advice ~ as_null}) %}
    {% else %}
        {% set expected = 'a whole number of 64 bits' if kind == 'integer' else 'a finite number' %}
        {% do sentences.update({'invalid_type': 'is not ' ~ expected ~ ', as data_types says it is.' ~ as_null}) %}
    {% endif %}
    {{ return(sentences) }}
{% endmacro %}
