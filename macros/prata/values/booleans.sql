{% macro prata_common_boolean(column, reading, i) -%}
    case when {{ prata_matches('_raw_' ~ i, '[1SsTtYy]|[Ss]im|SIM|[Ss][ií]|S[IÍ]|[Tt]rue|TRUE|[Yy]es') }} then true
    when {{ prata_matches('_raw_' ~ i, '[0NnFf]|[Nn][aã]?o|N[AÃ]?O|[Ff]alse|FALSE') }} then false end
{%- endmacro %}


{% macro prata_boolean_steps(column, reading, i) %}
    {% set word = '_word_' ~ i %}
    {% set typed = prata_arrived_typed(column, reading, i) %}
    {% set parsed -%}
        case when {{ prata_matches(word, 'true|t|1|yes|y|sim|s|si|verdadeiro|verdadero') }} then true
        when {{ prata_matches(word, 'false|f|0|no|n|nao|falso') }} then false
        {%- if typed %} when {{ typed }} and {{ prata_matches(word, '[01][.]0+') }} then {{ word }} like '1%'{% endif %} end
    {%- endset %}
    {{ return([{'_word': "translate(lower(_text_%s), 'ãáíì', 'aaii')" % i}, {'_read': parsed}]) }}
{% endmacro %}
