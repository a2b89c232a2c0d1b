{# The last steps: `error` and `value`. `faults` lists, as [condition, rule], why text may have given no value. #}
{% macro prata_verdict_steps(column, i, read, faults) %}
    {% set is_text = column.get('type', 'string') == 'string' %}
    {% set missing = 'missing_key' if column.get('key') else 'missing_required' if column.get('required') %}
    {% set broken = prata_broken_rules(column, read, read if is_text else 'coalesce(_text_%s, _raw_%s)' % (i, i)) %}
    {% set error -%}
        case
        {%- if column.get('transform') %} when contains(_input_{{ i }}, '{{ "\ufffd" }}') then 'corrupt_string'
            when _result_{{ i }} is null then 'transformation_error'
        {%- endif %}
        {%- if not is_text %} when {{ read }} is not null then
            {{- " case when %s then 'invalid_value' end" % broken if broken else ' null' }}
        {%- endif %}
        {%- for condition, rule in faults %} when {{ condition }} then '{{ rule }}'{% endfor %}
        {%- if missing %} when {{ read }} is null then '{{ missing }}'{% endif %}
        {%- if is_text and broken %} when {{ broken }} then 'invalid_value'{% endif %} end
    {%- endset %}
    {% set can_refuse_a_value = is_text or broken or column.get('transform') %}
    {% set value = 'case when error_%s is null then %s end' % (i, read) if can_refuse_a_value else read %}
    {{ return([{'error': error}, {'value': value}]) }}
{% endmacro %}


{% macro prata_unreadable_rule(kind) %}
    {% set own_rule = {'decimal': 'invalid_decimal', 'date': 'invalid_date', 'timestamp': 'invalid_date'} %}
    {{ return(own_rule.get(kind, 'invalid_type')) }}
{% endmacro %}
