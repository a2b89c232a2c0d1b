{# The steps from `_text` to `_identifier`: bare, in upper case and with its leading zeros; null if it is none of those listed. #}
{% macro prata_identifier_steps(column, reading, i) %}
    {% set bare = '_bare_' ~ i %}
    {% set candidates, sums, fits = {}, {}, {} %}
    {% set as_written, padded, counts = [], [], [] %}
    {% for name in column.identifiers | unique %}
        {% set rule = prata_identifier_rule(name, bare, '_%s_%s' % (name, i), '_%s_sum1_%s' % (name, i), '_%s_sum2_%s' % (name, i)) %}
        {% do candidates.update({'_' ~ name: 'case when %s then %s end' % (prata_matches(bare, rule.form), rule.whole)}) %}
        {% for sum in rule.sums %}{% do sums.update({'_%s_sum%d' % (name, loop.index): sum}) %}{% endfor %}
        {% do fits.update({'_%s_fit' % name: 'case when %s then _%s_%s end' % (rule.check, name, i)}) %}
        {% set fit = '_%s_fit_%s' % (name, i) %}
        {% do as_written.append('when length(%s) <= length(%s) then %s' % (fit, bare, fit)) %}
        {% do padded.append(fit) %}
        {% do counts.append('case when %s is null then 0 else 1 end' % fit) %}
    {% endfor %}
    {% set chosen = padded[0] if padded | length == 1
        else 'case %s when %s = 1 then coalesce(%s) end' % (as_written | join(' '), counts | join(' + '), padded | join(', ')) %}
    {{ return([{'_bare': prata_bare_identifier(column, reading, i)}, candidates, sums, fits, {
        '_identifier': 'case when not %s then %s end' % (prata_matches(bare, '(?:0+|1+|2+|3+|4+|5+|6+|7+|8+|9+)[A-Z]?'), chosen),
    }]) }}
{% endmacro %}


{# A number's sign, point or exponent is no punctuation: without it, the digits would be another number's. #}
{% macro prata_bare_identifier(column, reading, i) %}
    {% set text, typed = '_text_' ~ i, prata_arrived_typed(column, reading, i) %}
    {% set number = 'try_cast(%s as decimal(38, 18))' % text %}
    {% set stripped = "replace(replace(replace(replace(%s, '.', ''), '-', ''), '/', ''), ' ', '')" % text %}
    {% set sql -%}
        case
        {%- if typed %} when {{ typed }} and {{ prata_matches(text, '[0-9]+(?:[.][0-9]+|(?:[.][0-9]+)?[eE][-+]?[0-9]+)') }}
            then case when {{ number }} % 1 = 0 then cast(cast({{ number }} as decimal(38, 0)) as string) end
        {%- endif %}
        when not {{ prata_matches(text, '-.*|[0-9]+[.]0|[0-9][.][0-9]+[eE][0-9]+') }} then {{ prata_change_case(stripped, 'upper') }} end
    {%- endset %}
    {{ return(sql) }}
{% endmacro %}


{# `form` is what `bare` must match, and `whole` makes the candidate `id` of it. `check` reads its `sums` as `first` and `second`. #}
{% macro prata_identifier_rule(name, bare, id, first, second) %}
    {% if name in ('cpf', 'cnpj') %}
        {% set weights = [11, 10, 9, 8, 7, 6, 5, 4, 3, 2] if name == 'cpf' else [6, 5, 4, 3, 2, 9, 8, 7, 6, 5, 4, 3, 2] %}
        {% set size = weights | length + 1 %}
        {{ return({
            'form': '[0-9]{1,11}' if name == 'cpf' else '[0-9]{1,14}|[0-9A-Z]{12}[0-9]{2}',
            'whole': "case when length(%s) = %d then %s else lpad(%s, %d, '0') end" % (bare, size, bare, bare, size),
            'sums': [prata_weighted_sum(id, weights[1:]), prata_weighted_sum(id, weights)],
            'check': '%s * 10 %% 11 %% 10 = %s and %s * 10 %% 11 %% 10 = %s' % (first, prata_digit(id, size - 1), second, prata_digit(id, size)),
        }) }}
    {% elif name == 'cuit' %}
        {{ return({
            'form': '(?:2[0347]|3[034]|5[015])[0-9]{9}', 'whole': bare, 'sums': [prata_weighted_sum(id, [5, 4, 3, 2, 7, 6, 5, 4, 3, 2])],
            'check': prata_is_check_character(id, '09987654321', first),
        }) }}
    {% elif name == 'rut' %}
        {{ return({
            'form': '(?:CL)?[0-9]{7,8}[0-9K]', 'whole': "replace(%s, 'CL', '')" % bare,
            'sums': [prata_weighted_sum("lpad(%s, 9, '0')" % id, [3, 2, 7, 6, 5, 4, 3, 2])],
            'check': prata_is_check_character(id, '0K987654321', first),
        }) }}
    {% endif %}
    {#- A person's NIF is a number modulo 23, where X, Y and Z stand for 0, 1 and 2. A company's has Luhn's digit, or a letter for it. #}
    {% set luhn = [prata_weighted_sum(id, [0, 2, 1, 2, 1, 2, 1, 2])] %}
    {% for place in (2, 4, 6, 8) %}{% do luhn.append('case when %s > 4 then 1 else 0 end' % prata_digit(id, place)) %}{% endfor %}
    {{ return({
        'form': '[0-9]{1,8}[A-Z]|(?:ES)?(?:[0-9KLMXYZ][0-9]{7}[A-Z]|[A-HJNPQRSUVW][0-9]{7}[0-9A-J])',
        'whole': "lpad(right(%s, 9), 9, '0')" % bare,
        'sums': [prata_weighted_sum("translate(%s, 'XYZKLM', '012000')" % id, [14, 6, 19, 18, 11, 8, 10, 1]), luhn | join(' + ')],
        'check': 'case when %s then %s else %s or %s end' % (
            prata_matches(id, '[0-9KLMXYZ].*'), prata_is_check_character(id, 'TRWAGMYFPDXBNJZSQVHLCKE', first),
            prata_is_check_character(id, '0987654321', second), prata_is_check_character(id, 'JIHGFEDCBA', second)),
    }) }}
{% endmacro %}


{# A letter counts as its code less 48, which is how the CNPJ reads it. #}
{% macro prata_digit(id, place) %}
    {{ return('(ascii(substr(%s, %d, 1)) - 48)' % (id, place)) }}
{% endmacro %}


{% macro prata_weighted_sum(id, weights) %}
    {% set terms = [] %}
    {% for weight in weights %}{% do terms.extend(['%d * %s' % (weight, prata_digit(id, loop.index))] if weight else []) %}{% endfor %}
    {{ return(terms | join(' + ')) }}
{% endmacro %}


{# `characters` has the last character for each remainder of the sum. #}
{% macro prata_is_check_character(id, characters, sum) %}
    {{ return("right(%s, 1) = substr('%s', %s %% %d + 1, 1)" % (id, characters, sum, characters | length)) }}
{% endmacro %}
