{# Nests one select for each step around `source`.

   `steps_of(column, reading, i)` gives a column's steps: a list of {name: SQL}, where `name` becomes the column
   `name_i` and later steps may use it. All columns take their nth step in the same select. Columns with the same
   rules are rendered once, with a NUL for the index: no literal ever holds one. #}
{% macro prata_steps_sql(source, steps_of, columns, reading) %}
    {% set rendered = {} %}
    {% set selects = [] %}
    {% for column in columns %}
        {% if loop.index0 in reading.get('lookups', {}) %}{% continue %}{% endif %}
        {% set i = loop.index0 | string %}
        {% set rules = dict(column, name='') | string %}
        {% if rules not in rendered %}
            {% do rendered.update({rules: steps_of(column, reading, '\x00')}) %}
        {% endif %}
        {% for step in rendered[rules] %}
            {% if loop.index > selects | length %}
                {% do selects.append([]) %}
            {% endif %}
            {% set select = selects[loop.index0] %}
            {% for name, sql in step.items() %}
                {% do select.append(sql.replace('\x00', i) ~ ' as ' ~ name ~ '_' ~ i) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% set nested = namespace(sql=prata_plan_fence(source)) %}
    {% for select in selects %}
        {% set nested.sql = 'select *,\n' ~ select | join(',\n') ~ '\nfrom (' ~ nested.sql ~ ') as s' %}
    {% endfor %}
    {{ return(nested.sql) }}
{% endmacro %}
