{# Every written form of a date or timestamp is rewritten as ten fields:

       year|month|day|hour|minute|second|fraction|a or p|offset|kind

   `kind` is `either` where day and month may stand the other way round, and else `fixed`.
   Text in no known form ends up with fewer fields, and so with no kind. #}

{# Text as the forms expect it: in lower case, with plain single spaces, and no bar of its own. #}
{% macro prata_moment_words(text) %}
    {{ return(prata_rewrite("replace(lower(%s), '|', '¦')" % text, [['[' ~ prata_spaces() ~ ']+', ' ']])) }}
{% endmacro %}


{% macro prata_moment_patterns() %}
    {% set month = [
        'jan(?:eiro|uary)?|ene(?:ro)?|fev(?:ereiro)?|feb(?:rero|ruary)?|mar(?:[cçz]o|ch)?|a[bp]r(?:il)?|maio?|mayo?',
        'jun(?:[hi]o|e)?|jul(?:[hi]o|y)?|ago(?:sto)?|aug(?:ust)?|set(?:embro|iembre)?|sep(?:t|tiembre|tember)?',
        'out(?:ubro)?|oct(?:ubre|ober)?|nov(?:embro|iembre|ember)?|dez(?:embro)?|dic(?:iembre)?|dec(?:ember)?',
    ] %}
    {{ return({
        'month': month | join('|'),
        'half': '([ap])[.]? ?m[.]?',
        'offset': '(z|utc|gmt|(?:utc|gmt)[-+]\\d(?::[0-5]\\d)?|(?:utc|gmt)?[-+](?:0\\d|1[0-5])(?:[0-5]\\d|(?::[0-5]\\d){0,2}))',
    }) }}
{% endmacro %}


{# The fields of a date in digits whose year comes last: the only form that can have two readings. #}
{% macro prata_either_order_rule() %}
    {{ return(['^(\\d\\d?)(?:/(\\d\\d?)/|-(\\d\\d?)-|[.](\\d\\d?)[.])(\\d{4}|\\d\\d)', 'either|\\5|\\2\\3\\4|\\1|']) }}
{% endmacro %}


{# Rewrites what follows `kind|year|month|day|`, and moves the kind to the end. #}
{% macro prata_clock_rule() %}
    {% set known = prata_moment_patterns() %}
    {% set clock -%}
        (?:t|,? (?:(?:-|[aà]s|a las?|at) )?)(\d\d?)(?:[:h](\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?
    {%- endset %}
    {{ return([
        '^(\\w+)[|](\\d+[|][^|]+[|]\\d+)[|](?:%s(?: ?%s)?(?: ?%s)?)?$' % (clock, known.half, known.offset),
        '\\2|\\3|\\4|\\5|\\6|\\7|\\8|\\1',
    ]) }}
{% endmacro %}


{% macro prata_usual_fields(words) %}
    {% set month = prata_moment_patterns().month %}
    {% set weekday = '(?:(?:seg|ter|qua|qui|sex|s[aá]b|dom|lun|mar|mi[eé]|jue|vie|mon|tue|wed|thu|fri|sat|sun)[a-zç-]*[.]?,? )??' %}
    {% set day, gap = '(\\d\\d?)(?:[.]?[º°]|st|nd|rd|th|ro|er)?', '(?:[.]?,? (?:del? |of )?|[.]?[-/]|[.,])' %}
    {{ return(prata_rewrite(words, [
        ['^(\\d{8})[t ]?(\\d\\d)(\\d\\d)(\\d\\d)', '\\1 \\2:\\3:\\4'],
        ['^(\\d{4})(?:-(\\d\\d?)-|/(\\d\\d?)/|[.](\\d\\d?)[.]|[-/. ](%s)[-/. ])(\\d\\d?)|^(\\d{4})(\\d\\d)(\\d\\d)' % month,
            'fixed|\\1\\7|\\2\\3\\4\\5\\8|\\6\\9|'],
        prata_either_order_rule(),
        ['^%s(?:%s%s?(%s)%s?|(%s)%s?%s%s)(\\d{4}|\\d\\d)' % (weekday, day, gap, month, gap, month, gap, day, gap),
            'fixed|\\5|\\2\\3|\\1\\4|'],
        prata_clock_rule(),
    ])) }}
{% endmacro %}
