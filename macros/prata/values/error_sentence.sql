{# SQL for a sentence on the rule that `error_sql` names; null for no error. It never quotes the value. #}
{% macro prata_error_sentence(column, reading, error_sql) -%}
    {%- set setting = 'columns.' ~ column.name -%}
    {%- set sentences = prata_type_sentences(column, reading, setting) -%}
    {%- do sentences.update(corrupt_string='holds a character that was lost in decoding (U+FFFD).'
        ~ ' Check file.encoding, or have the source send it again.') -%}
    {%- if column.get('key') -%}
        {%- do sentences.update(missing_key='is empty, and it is part of the key.') -%}
    {%- elif column.get('required') -%}
        {%- do sentences.update(missing_required='is empty, and it is required (required_columns).') -%}
    {%- endif -%}
    {%- if column.get('source', []) | length > 1 -%}
        {%- do sentences.update(conflicting_values='has different values under two headers of %s.source.' % setting
            ~ ' Correct the record, or give each header a column.') -%}
    {%- endif -%}
    {%- set rules = [] -%}
    {%- for rule in ('valid_values', 'pattern', 'min', 'max') if column.get(rule) is not none -%}
        {%- do rules.append(setting ~ '.' ~ rule ~ (' (%s)' % column[rule] if rule in ('min', 'max') else '')) -%}
    {%- endfor -%}
    {%- if rules -%}
        {%- do sentences.update(invalid_value='has a value that is not allowed by %s.' % rules | join(' or ')) -%}
    {%- endif -%}
    {%- if column.get('identifiers') -%}
        {%- do sentences.update(invalid_value='is not a valid %s (%s.identifier): its length or its check digits are wrong'
            % (column.identifiers | join(' or ') | upper | replace(' OR ', ' or '), setting)
            ~ (', or it lacks leading zeros and could be either' if column.identifiers | length > 1 else '')
            ~ ('. Or it ' ~ sentences.invalid_value if rules else '.')) -%}
    {%- endif -%}
    {%- if reading.get('is_debezium') -%}
        {%- set other = sentences.get('invalid_value') -%}
        {%- do sentences.update(invalid_value=(other ~ ' Or it ' if other else '') ~ "has Debezium's placeholder for a value that the database"
            ~ ' did not send. Set partial_updates to keep the previous one, or REPLICA IDENTITY FULL on the source table.') -%}
    {%- endif -%}
    {%- if column.get('transform') -%}
        {%- do sentences.update(transformation_error='has a value on which %s.transform fails.' % setting) -%}
    {%- endif -%}
    case {{ error_sql }}
    {%- for rule, sentence in sentences.items() %}
        when '{{ rule }}' then {{ prata_literal(column.name ~ ' ' ~ sentence) }}
    {%- endfor %} end
{%- endmacro %}


{# By rule, what is said of text that the column's type cannot read. #}
{% macro prata_type_sentences(column, reading, setting) %}
    {% set kind = column.get('type', 'string') %}
    {% if kind == 'string' %}
        {{ return({}) }}
    {% elif column.get('implied_decimals') %}
        {% set unreadable = 'is not digits alone that fit its type, the last %d being decimals (%s.implied_decimals).'
            % (column.implied_decimals, setting) %}
    {% elif kind == 'decimal' %}
        {% set unreadable = 'is not a number that fits decimal(%d,%d).' % prata_precision_and_scale(column)
            ~ ' For more digits, widen it in data_types' ~ ('.' if column.get('round') else ' or set %s.round.' % setting) %}
    {% elif kind == 'boolean' %}
        {% set unreadable = 'is not a boolean such as true, 1 or sim. Map other words with %s.transform.' % setting %}
    {% elif kind in ('integer', 'double') %}
        {% set unreadable = 'is not %s, as data_types says it is.'
            % ('a whole number of 64 bits' if kind == 'integer' else 'a finite number') %}
    {% elif column.get('formats') %}
        {% set unreadable = 'is not a real %s in the form of %s.format (%s).'
            % (kind, setting, column.formats | join(' or ')) %}
    {% else %}
        {% set unreadable = 'is not a real %s in a known form. State another form in %s.format.' % (kind, setting) %}
    {% endif %}
    {% set as_null = ' If the text stands for no value, list it in %s.null_values.' % setting %}
    {% set sentences = {prata_unreadable_rule(kind): unreadable ~ as_null} %}

    {% set choice = prata_conventions(column, reading) %}
    {% if choice %}
        {% set why = 'most of the batch contradicts the locale' if choice.locale else 'the batch does not settle it' %}
        {% if kind in ('date', 'timestamp') %}
            {% set ambiguous = 'its year has two digits, or day and month could be swapped and %s.' % why
                ~ ' Set %s.format or, for day and month, the locale that the source writes in.' % setting %}
        {% else %}
            {% set ambiguous = 'its point or comma could mark decimals or thousands, and %s.' % why
                ~ ' Set the locale that the source writes in.' %}
        {% endif %}
        {% set unsigned = ' Or it has no %% sign: if all are percentages, set %s.transform to value || \'%%\';' % setting
            ~ ' if all are fractions, remove %s.percent.' % setting if column.get('percent') else '' %}
        {% do sentences.update(ambiguous_value='has two readings: ' ~ ambiguous ~ unsigned) %}
    {% endif %}
    {{ return(sentences) }}
{% endmacro %}
