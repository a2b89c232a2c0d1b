{# The steps from `_raw` to `_text`: cleaned, null where it stands for null, transformed and in its case.

   `common` is SQL that gives an answer straight from a `_raw` that is clean as it stands, and null for any other.
   It becomes `_common`, and `_text` is then null wherever that has answered. #}
{% macro prata_text_steps(column, i, common=none) %}
    {% set raw, clean = '_raw_' ~ i, '_clean_' ~ i %}
    {% set has_common = common and not column.get('transform') and not column.get('case') %}
    {% set steps = [] %}
    {% if has_common %}
        {% if column.get('null_values') %}
            {% set common = 'case when not (%s) then %s end' % (prata_is_null_marker(column, raw, i), common) %}
        {% endif %}
        {% do steps.append({'_common': common}) %}
    {% endif %}
    {% do steps.append({'_clean': prata_clean_text(raw, '_common_%s is not null' % i if has_common else none)}) %}
    {% set text = 'case when not (%s) then %s end' % (prata_is_null_marker(column, clean, i), clean) %}
    {% if column.get('transform') %}
        {% do steps.append({'_input': text}) %}
        {% do steps.append({'_result': prata_try_transform(column, '_input_' ~ i)}) %}
        {% do steps.append({'_output': prata_clean_text('substr(_result_%s, 2)' % i)}) %}
        {% set text = "nullif(_output_%s, '')" % i %}
    {% endif %}
    {% do steps.append({'_text': prata_change_case(text, column.case) if column.get('case') else text}) %}
    {{ return(steps) }}
{% endmacro %}


{# The condition that `_text` is in a typed cell's form; none where it never is. #}
{% macro prata_arrived_typed(column, reading, i) %}
    {% if column.get('transform') %}
        {{ return("(_typed_%s or _result_%s like 'V%%')" % (i, i)) }}
    {% endif %}
    {{ return('_typed_' ~ i if reading.get('has_typed_cells', true) else none) }}
{% endmacro %}


{% macro prata_is_null_marker(column, text, i) %}
    {% set is_text = column.get('type', 'string') == 'string' %}
    {% set own = column.get('null_values') %}
    {% if own is none and not is_text %}
        {{ return(prata_matches(text, '|NULL|null|\\\\N|(?i:na|#?n/[ad]|nan|none|0000-00-00(?:[ t]00:00(?::00(?:[.]0+)?)?)?)')) }}
    {% endif %}
    {% set tests = [text ~ " = ''"] %}
    {% for marker in (['NULL', 'null', '\\N'] if own is none else own) | map('string') | map('trim') %}
        {% do tests.append(text ~ ' = ' ~ prata_clean_literal(marker)) %}
        {% if not is_text and modules.re.fullmatch('-?[0-9]+([.,][0-9]+)?', marker) %}
            {# A typed number is the same marker however many zeros it is written with. #}
            {% set whole, _, fraction = marker.replace(',', '.').partition('.') %}
            {% set same = whole ~ ('[.]' ~ fraction.rstrip('0') ~ '0*' if fraction.rstrip('0') else '(?:[.]0+)?') %}
            {% do tests.append('(_typed_%s and %s)' % (i, prata_matches(text, same))) %}
        {% endif %}
    {% endfor %}
    {{ return(tests | join(' or ')) }}
{% endmacro %}
