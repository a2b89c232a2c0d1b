{# Java's own text is not always the shortest, and turns to an exponent at other sizes. #}
{% macro spark__prata_double_text(sql) -%}
    {%- set digits -%}
        case {% for places in (14, 15) -%}
            when cast(format_string('%.{{ places }}e', {{ sql }}) as double) = {{ sql }}
            then format_string('%.{{ places }}e', {{ sql }})
        {% endfor %} else format_string('%.16e', {{ sql }}) end
    {%- endset -%}
    case when {{ sql }} = 0 then '0.0'
        when abs({{ sql }}) >= 1e-4 and abs({{ sql }}) < 1e16
        then regexp_replace(cast(cast({{ digits }} as decimal(38,21)) as string), '([.][0-9]+?)0*$', '$1')
        when {{ sql }} is not null then regexp_replace({{ digits }}, '[.]?0*e', 'e') end
{%- endmacro %}

{% macro spark__prata_count_up_to(last_sql, condition) -%}
    cast(size(filter(sequence(1L, {{ last_sql }}), n -> {{ condition }})) as bigint)
{%- endmacro %}
