{# The steps from `_text` to `_bare` (no currency or %, its sign in front), and whether that is a number with a decimal
   point (`_point`) and with a decimal comma (`_comma`). #}
{% macro prata_number_form_steps(column, i) %}
    {% set currency -%}
        (?:(?i:u\$s|\$us?|[a-z]{0,3}\$|s/\.?|bs\.?|gs\.?)|[£-¥\x{20a0}-\x{20bf}]|BRL|USD|EUR|GBP|ARS|BOB|CLP|COP|MXN|PEN|PYG|UYU)
    {%- endset %}
    {% set bare = prata_rewrite("replace(_text_%s, '−', '-')" % i, [['[' ~ prata_spaces() ~ ']', ' ']] + prata_sign_rules(column) + [
        ['^([^%]*?) *% *([-)]?)$', '\\1\\2'] if column.get('percent')
        else ['^([-+(]?) *' ~ currency ~ ' *(.*)$|^(.*?) *' ~ currency ~ ' *([-)]?)$', '\\1\\2\\3\\4'],
        ['^(?:[(] *(.*?) *[)]|(.*?) *-)$', '-\\1\\2'],
    ]) %}
    {% set fits = {} %}
    {% for name, mark, group in (('_point', '[.]', ','), ('_comma', ',', '[.]')) %}
        {% set form -%}
            (?:[-+] *)?(?:[1-9]\d{0,2}(?:(?:{{ group }}\d{3})+|(?: \d{3})+)(?:{{ mark }}\d+)?|(?:\d+|\d*{{ mark }}\d+)
            {{- '(?:[eE][-+]?\\d{1,3})?' if column.type != 'integer' }})
        {%- endset %}
        {% do fits.update({name: prata_matches('_bare_' ~ i, form)}) %}
    {% endfor %}
    {{ return([{'_bare': bare}, fits]) }}
{% endmacro %}


{# Rewrites each mark of `signs` as a sign in front. A mark is a word of its own, so the D of USD is none. #}
{% macro prata_sign_rules(column) %}
    {% set rules = [] %}
    {% for mark, sign in column.get('signs', {}).items() | sort(attribute='0') | reverse %}
        {% set letters = [] %}
        {% for letter in mark %}
            {% do letters.append('(?:%s|%s)' % (modules.re.escape(letter.upper()), modules.re.escape(letter.lower()))) %}
        {% endfor %}
        {% set word = letters | join %}
        {% do rules.append(['^%s(?: +|([\\d.,]|R?[$]))(.*)$|^(.*[^\\pL ]) *%s$|^(.*\\pL) +%s$' % (word, word, word), sign ~ '\\1\\2\\3\\4']) %}
    {% endfor %}
    {{ return(rules) }}
{% endmacro %}


{% macro prata_number_vote_steps(column, choice, i) %}
    {% set first, second = ('_comma_', '_point_') if choice.order[0] == ',' else ('_point_', '_comma_') %}
    {% set vote = 'cast(%s as int) - cast(%s as int)' % (first ~ i, second ~ i) %}
    {{ return(prata_number_form_steps(column, i) + [{'_vote': vote}]) }}
{% endmacro %}


{# The `when` clauses that give the vote of a number in a common form. #}
{% macro prata_common_number_vote(choice, raw) -%}
    when not (contains({{ raw }}, ',') or contains({{ raw }}, '.')) then 0
    {%- for mark in choice.order %}
        {%- set group = '[.]' if mark == ',' else ',' %}
        when {{ prata_matches(raw, '-?(?:\\d+|[1-9]\\d{0,2}(?:%s\\d{3})+)[%s](?:\\d\\d?|\\d{4,})' % (group, mark)) }}
        then {{ 1 if loop.first else -1 }}
    {%- endfor %}
{%- endmacro %}


{# A cheap condition that holds for all text that contradicts the decimal `mark`, and for little else. #}
{% macro prata_number_may_contradict(mark, raw) -%}
    {%- set group = '.' if mark == ',' else ',' -%}
    case {% if mark == ',' %}when {{ prata_has_at(raw, -3, ',') }} then false {% endif -%}
    when contains({{ raw }}, ',') or contains({{ raw }}, '.')
    then not {{ prata_matches(raw, '[^%s]*[%s]\\d[^,.]*|-?[1-9]\\d{0,2}[%s]\\d{3}' % (mark, mark, group)) }} end
{%- endmacro %}
