{% macro prata_precision_and_scale(column) %}
    {{ return((column.precision, column.get('scale') or 0) if column.get('precision') else (18, 4)) }}
{% endmacro %}


{# The value of a `_raw` that needs no cleaning, no rounding and no choice between readings. #}
{% macro prata_common_number(column, reading, i) -%}
    {%- set raw, sql_type = '_raw_' ~ i, prata_sql_type(column) -%}
    {%- set precision, scale = {'integer': (18, 0), 'double': (60, 30)}.get(column.type) or prata_precision_and_scale(column) -%}
    {%- set fraction = '\\d{1,%d}' % scale -%}
    {%- set mark = reading.get('decimal_mark') -%}
    {%- if column.get('implied_decimals') -%}
        {{ return(prata_common_implied_number(column, raw) if column.implied_decimals <= scale else none) }}
    {%- elif column.get('percent') -%}
        {{ return(none) }}
    {%- endif -%}
    case
    {%- if not scale %}
        when {{ prata_matches(raw, '-?\\d{1,%d}' % precision) }} then try_cast({{ raw }} as {{ sql_type }})
    {%- else %}
        {%- for mark in ([mark] if mark else ['.', ',']) %}
            {%- set group = '.' if mark == ',' else ',' %}
            {%- set whole = '(?:-?\\d{1,30}|-?[1-9]\\d{0,2}(?:[%s]\\d{3}){1,9})' % group %}
            when _convention_{{ i }} = '{{ mark }}' and not _typed_{{ i }}
                and {{ prata_matches(raw, '(?:R?[$] ?)?%s(?:[%s]%s)?' % (whole, mark, fraction)) }}
            then try_cast(replace(replace(
                case when contains({{ raw }}, '$') then split_part({{ raw }}, '$', 2) else {{ raw }} end,
                '{{ group }}', ''), ',', '.') as {{ sql_type }})
        {%- endfor %}
        when (_typed_{{ i }} or {{ raw }} not like '%.___') and {{ prata_matches(raw, '-?\\d{1,30}(?:[.]%s)?' % fraction) }}
        then try_cast({{ raw }} as {{ sql_type }})
    {%- endif %} end
    {#- Adding zero turns -0 into 0. #}
    {{- ' + cast(0 as double)' if column.type == 'double' }}
{%- endmacro %}


{# The same under `implied_decimals`, where there is no mark to choose. #}
{% macro prata_common_implied_number(column, raw) -%}
    {%- set places = column.implied_decimals -%}
    case when {{ prata_matches(raw, '\\d{%d,%d}' % (places + 1, places + 30)) }}
    then try_cast(left({{ raw }}, length({{ raw }}) - {{ places }}) || '.' || right({{ raw }}, {{ places }}) as {{ prata_sql_type(column) }}) end
{%- endmacro %}


{# The steps from `_text`, by way of `_plain` (a sign, digits, a point, an exponent), to `_read` and `_ambiguous`. #}
{% macro prata_number_steps(column, reading, i) %}
    {% set bare, point, comma, plain = '_bare_' ~ i, '_point_' ~ i, '_comma_' ~ i, '_plain_' ~ i %}
    {% set typed = prata_arrived_typed(column, reading, i) %}
    {% set chosen -%}
        case {% if typed %}when {{ typed }} and {{ prata_matches(bare, '[-+]?\\d*[.]?\\d+(?:[eE][-+]?\\d{1,3})?') }} then {{ bare }}
        {% endif -%}
        {% if column.get('implied_decimals') -%}
        when {{ prata_matches(bare, '(?:[-+] *)?\\d+') }} then replace({{ bare }}, ' ', '')
        {%- else -%}
        when {{ point }} and (not {{ comma }} or _convention_{{ i }} = '.' or translate({{ bare }}, ',.', '') = {{ bare }})
        then translate({{ bare }}, ', ', '')
        when {{ comma }} and (not {{ point }} or _convention_{{ i }} = ',') then translate({{ bare }}, ',. ', '.')
        {%- endif %} end
    {%- endset %}
    {% set steps = prata_number_form_steps(column, i) + [{'_plain': chosen}] %}
    {% set has_sign = "contains(_text_%s, '%%')" % i %}
    {% set shift = 'if(%s, 2, 0)' % has_sign if column.get('percent') else column.get('implied_decimals') %}
    {% set is_expanded = shift or column.type == 'decimal' or (typed and column.type == 'integer') %}
    {% do steps.extend(prata_exponent_steps(plain, i, shift) if is_expanded else []) %}
    {% set number = '_expanded_' ~ i if is_expanded else plain %}

    {% set needs, ambiguous = [], ['%s and %s is null' % (point, plain)] %}
    {% if column.get('implied_decimals') %}
        {# Only a whole number has its decimals implied. #}
        {% do needs.append(prata_matches(number, '[^.]*[.]\\d{0,%d}0*' % shift)) %}
        {% do ambiguous.clear() %}
    {% elif column.type == 'decimal' %}
        {# A spreadsheet shows a long number cut short, as 1,23457E+14. #}
        {% do needs.append("(%s or coalesce(_exponent_%s, 0) + %s <= length(_digits_%s) - _whole_%s)" % (typed or 'false', i, shift or 0, i, i)) %}
    {% endif %}
    {% if column.get('percent') %}
        {# With no sign, 12.5 may be 12.5% or 1250%. A workbook holds a percentage as its fraction. #}
        {% set is_clear = '(%s or abs(try_cast(%s as double)) <= if(%s, 1, 0))' % (has_sign, plain, typed or 'false') %}
        {% do needs.append(is_clear) %}
        {% do ambiguous.append('not ' ~ is_clear) %}
    {% endif %}
    {% set parsed = prata_parse_double(number) if column.type == 'double' else prata_parse_exact(column, number) %}
    {% set last = {'_read': 'case when %s then %s end' % (needs | join(' and '), parsed) if needs else parsed} %}
    {{ return(steps + [dict(last, _ambiguous=ambiguous | join(' or ')) if ambiguous else last]) }}
{% endmacro %}


{# Null for what overflows to infinity or underflows to zero. #}
{% macro prata_parse_double(plain) -%}
    case when {{ prata_matches(plain, '[-+0.]+(?:[eE].*)?') }} then cast(0 as double)
    when abs(try_cast({{ plain }} as double)) between 4.9e-324 and 1.7976931348623157e308
    then try_cast({{ plain }} as double) end
{%- endmacro %}


{# Casts round half away from zero. DuckDB's lets 99.995 round up to one digit more than decimal(4,2) has. #}
{% macro prata_parse_exact(column, plain) -%}
    {%- set precision, scale = (38, 0) if column.type == 'integer' else prata_precision_and_scale(column) -%}
    {%- set refused = '[-+]?0*9{%d}[.]9{%d}[5-9]\\d*' % (precision - scale, scale) if column.get('round')
        else '.*[.]\\d{%d}0*[1-9]\\d*' % scale -%}
    {%- set number = 'try_cast(%s as decimal(%d,%d))' % (plain, precision, scale) -%}
    case when not {{ prata_matches(plain, refused) }}
    then {{ 'try_cast(%s as bigint)' % number if column.type == 'integer' else number }} end
{%- endmacro %}


{# `_expanded` is `plain` without its exponent, and with `shift` more decimals. The point moves in the text, so that
   no digit is lost. #}
{% macro prata_exponent_steps(plain, i, shift=none) %}
    {% set written = "cast(nullif(split_part(lower(%s), 'e', 2), '') as int)" % plain %}
    {% set digits, whole, exponent = '_digits_' ~ i, '_whole_' ~ i, '_exponent_' ~ i %}
    {% set mantissa = "translate(split_part(lower(%s), 'e', 1), '-+', '')" % plain %}
    {% set padded = "repeat('0', abs(%s)) || %s || repeat('0', abs(%s) + 1)" % (exponent, digits, exponent) %}
    {% set cut = '%s + abs(%s) + %s' % (whole, exponent, exponent) %}
    {% set expanded -%}
        case when {{ exponent }} is null then {{ plain }} else case when {{ plain }} like '-%' then '-0' else '0' end
        || left({{ padded }}, {{ cut }}) || '.' || substr({{ padded }}, {{ cut }} + 1) end
    {%- endset %}
    {{ return([
        {
            '_digits': "replace(%s, '.', '')" % mantissa,
            '_whole': "length(split_part(%s, '.', 1))" % mantissa,
            '_exponent': 'coalesce(%s, 0) - %s' % (written, shift) if shift else written,
        },
        {'_expanded': expanded},
    ]) }}
{% endmacro %}
