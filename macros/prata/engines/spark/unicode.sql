{# Spark has no such function, so this joins each mark to the letter before it. Hangul composes by arithmetic. #}
{% macro spark__prata_nfc(sql) -%}
    {%- set swapped, kept = prata_singletons() -%}
    {%- set joining = '\\p{M}\\u1161-\\u1175\\u11a8-\\u11c2' -%}
    {%- set last, next = 'ascii(right(done, 1))', 'ascii(piece)' -%}
    {%- set syllable -%}
        case when {{ last }} between 4352 and 4370 and {{ next }} between 4449 and 4469
            then 44032 + ({{ last }} - 4352) * 588 + ({{ next }} - 4449) * 28
        when {{ last }} between 44032 and 55203 and ({{ last }} - 44032) % 28 = 0 and {{ next }} between 4520 and 4546
            then {{ last }} + {{ next }} - 4519 end
    {%- endset -%}
    aggregate(
        regexp_extract_all(translate({{ sql }}, '{{ swapped }}', '{{ kept }}'), {{ prata_literal('[%s]|[^%s]+' % (joining, joining)) }}, 0),
        '', (done, piece) -> coalesce(
            concat(left(done, length(done) - 1), coalesce(
                nullif(regexp_extract(
                    concat(right(done, 1), try_element_at(str_to_map('{{ prata_compositions() }}'), piece)), '^(.)(?:..)*?\\1(.)', 2), ''),
                decode(unhex(hex({{ syllable }})), 'UTF-16BE'))),
            concat(done, piece)))
{%- endmacro %}
