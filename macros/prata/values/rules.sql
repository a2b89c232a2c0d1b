{# The condition under which a value breaks one of its column's rules; empty if it has none. #}
{% macro prata_broken_rules(column, value, text) %}
    {% set broken = [] %}
    {% if column.get('valid_values') is not none %}
        {% set valid = [] %}
        {% for item in column.valid_values %}
            {% set operand = prata_rule_operand(column, item | string) %}
            {% do valid.extend([operand.sql] if operand.fit == 'exact' else []) %}
        {% endfor %}
        {% do broken.append(value ~ (' not in (' ~ valid | join(', ') ~ ')' if valid else ' is not null')) %}
    {% endif %}
    {% for rule, beyond in (('min', '<'), ('max', '>')) if column.get(rule) is not none %}
        {% set bound = column[rule] | string %}
        {% set operand = prata_rule_operand(column, bound) %}
        {# A bound that was cut has moved toward zero, perhaps onto a value that it forbids. #}
        {% set forbids_itself = operand.fit == 'cut' and bound.startswith('-') == (rule == 'max') %}
        {% do broken.append('%s %s%s %s' % (value, beyond, '=' if forbids_itself else '', operand.sql)) %}
    {% endfor %}
    {% if column.get('pattern') is not none %}
        {% do broken.append('not ' ~ prata_matches(text, column.pattern)) %}
    {% endif %}
    {{ return(broken | join(' or ')) }}
{% endmacro %}


{# A rule's value in the column's own type, since comparing decimals of different scales can overflow.
   `fit` is `cut` where it has more digits than the type, and `sql` is then the nearest value toward zero. #}
{% macro prata_rule_operand(column, item) %}
    {% if column.get('type', 'string') == 'string' %}
        {{ return({'sql': prata_clean_literal(item), 'fit': 'exact'}) }}
    {% endif %}
    {% set text, fit = item, 'exact' %}
    {% if column.type == 'decimal' %}
        {% set precision, scale = prata_precision_and_scale(column) %}
        {% set sign, whole, fraction = modules.re.fullmatch('(-?)0*([0-9]*)[.]?([0-9]*?)0*', item).groups() %}
        {% if whole | length > precision - scale %}
            {% set text, fit = sign ~ '0' ~ '9' * (precision - scale) ~ '.' ~ '9' * scale, 'cut' %}
        {% elif fraction | length > scale %}
            {% set text, fit = sign ~ '0' ~ whole ~ '.' ~ fraction[:scale], 'cut' %}
        {% endif %}
    {% endif %}
    {{ return({'sql': 'cast(%s as %s)' % (prata_literal(text), prata_sql_type(column)), 'fit': fit}) }}
{% endmacro %}
