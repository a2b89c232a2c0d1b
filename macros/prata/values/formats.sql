{# The steps from `_text` to `_moment` for a column with `formats`. The first that reads the text wins.
   A typed date was never written in any, so it is read as the ISO text that Bronze holds. #}
{% macro prata_stated_format_steps(column, reading, i) %}
    {% set words, typed = '_words_' ~ i, prata_arrived_typed(column, reading, i) %}
    {% set forms = [] %}
    {% if typed %}
        {% set iso_fields = prata_rewrite(words, [['^(\\d{4})-(\\d\\d)-(\\d\\d)', 'fixed|\\1|\\2|\\3|'], prata_clock_rule()]) %}
        {% do forms.append(prata_written_form(column, reading, 'case when %s then %s end' % (typed, iso_fields), i, 0)) %}
    {% endif %}
    {% for format in column.formats %}
        {% do forms.append(prata_counted_form(column, reading, format, i, loop.index) if format in prata_counted_formats()
            else prata_written_form(column, reading, prata_format_fields(words, format), i, loop.index, '%j' in prata_format_tokens(format))) %}
    {% endfor %}
    {% set steps, instants = [{}, {}, {}, {}], [] %}
    {% for form in forms %}
        {% for step in form.steps %}{% do steps[loop.index0].update(step) %}{% endfor %}
        {% do instants.append('when %s is not null then cast(%s as bigint)' % (form.moment, form.instant)) %}
    {% endfor %}
    {% set last = {'_moment': 'coalesce(' ~ forms | map(attribute='moment') | join(', ') ~ ')'} %}
    {% do last.update({'_instant': 'case %s end' % instants | join(' ')} if column.get('repeated_hour') else {}) %}
    {{ return([{'_words': prata_moment_words('_text_' ~ i)}] + steps | select | list + [last]) }}
{% endmacro %}


{# The `steps` that read text in ten `fields`, and then SQL for its `moment` and its `instant`. #}
{% macro prata_written_form(column, reading, fields, i, tag, counts_days=false) %}
    {% set n = '%s_%s' % (tag, i) %}
    {% set iso = prata_past_midnight(column, prata_format_iso_text(n, counts_days), '_hour' ~ n) %}
    {{ return({
        'steps': prata_field_steps(fields, i, tag) + [{'_iso' ~ tag: iso}],
        'moment': prata_moment_value(column, reading, '_iso' ~ n, '_offset' ~ n),
        'instant': prata_moment_instant('_iso' ~ n, '_offset' ~ n),
    }) }}
{% endmacro %}


{% macro prata_format_tokens(format) %}
    {{ return(modules.re.findall('(?s)%.|\\s+|.', format.strip())) }}
{% endmacro %}


{# For each directive, the field that it fills and the text that it takes. #}
{% macro prata_format_directives() %}
    {% set known = prata_moment_patterns() %}
    {{ return({
        '%Y': ('year', '(\\d{4})'), '%y': ('year', '(\\d\\d)'),
        '%m': ('month', '(1[0-2]|0?[1-9])'),
        '%b': ('month', '(%s)[.]?' % known.month), '%B': ('month', '(%s)' % known.month),
        '%d': ('day', '(3[01]|[12]\\d|0?[1-9])'), '%j': ('day', '([1-3]\\d\\d|0?[1-9]\\d|0?0?[1-9])'),
        '%H': ('hour', '(2[0-4]|1\\d|0?\\d)'), '%I': ('hour', '(1[0-2]|0?[1-9])'),
        '%M': ('minute', '([1-5]\\d|0?\\d)'), '%S': ('second', '([1-5]\\d|0?\\d)'), '%f': ('fraction', '(\\d+)'),
        '%p': ('half', known.half), '%z': ('offset', known.offset),
    }) }}
{% endmacro %}


{# The ten fields (see moment_forms.sql) of text in one strptime format. #}
{% macro prata_format_fields(words, format) %}
    {% set directives, tokens = prata_format_directives(), prata_format_tokens(format) %}
    {% set numeric = ['%Y', '%y', '%m', '%d', '%j', '%H', '%I', '%M', '%S', '%f'] %}
    {% set pattern, groups = [], {} %}
    {% for token in tokens %}
        {% if token in directives %}
            {% set field, form = directives[token] %}
            {# Where two numbers touch, only their full widths tell where one ends. #}
            {% if token in numeric and (loop.previtem in numeric or loop.nextitem in numeric) %}
                {% set form = form.replace('0?', '0') %}
            {% endif %}
            {% do pattern.append(modules.re.sub('[(](?![?])', '(?:', form) if field in groups else form) %}
            {% do groups.setdefault(field, '\\' ~ (groups | length + 1)) %}
        {% else %}
            {% do pattern.append(' ' if token.isspace() else modules.re.escape(token[-1].lower().replace('|', '¦'))) %}
        {% endif %}
    {% endfor %}
    {% set is_utc = tokens[-1] == 'Z' and 'hour' in groups %}
    {% set absent = {'year': '1900', 'month': '1', 'day': '1', 'minute': '0', 'offset': 'z' if is_utc else ''} %}
    {% set fields = [] %}
    {% for field in ('year', 'month', 'day', 'hour', 'minute', 'second', 'fraction', 'half', 'offset') %}
        {% do fields.append(groups.get(field, absent.get(field, ''))) %}
    {% endfor %}
    {{ return(prata_rewrite(words, [['^' ~ pattern | join ~ '$', fields | join('|') ~ '|fixed']])) }}
{% endmacro %}


{# ISO text from the fields whose names end in `n`. Two-digit years run from 1969 to 2068, as in strptime. #}
{% macro prata_format_iso_text(n, counts_days) %}
    {% set year -%}
        case when length(_year{{ n }}) = 4 then '' when _year{{ n }} < '69' then '20' else '19' end || _year{{ n }}
    {%- endset %}
    {% if not counts_days %}
        {{ return(prata_iso_text(year, '_month' ~ n, '_day' ~ n, '_clock' ~ n)) }}
    {% endif %}
    {% set day = "try_cast(nullif(%s, '0000') || '-01-01' as date) + (_day%s - 1)" % (year, n) %}
    {% set iso -%}
        case when _clock{{ n }} is null then null when year({{ day }}) = try_cast({{ year }} as int)
        then cast({{ day }} as string) || ' ' || _clock{{ n }} end
    {%- endset %}
    {{ return(iso) }}
{% endmacro %}


{# The timestamp of `raw` at the full width of a format that has only numbers; none for any other format. #}
{% macro prata_full_width_timestamp(raw, format) %}
    {% set directives = prata_format_directives() %}
    {% set pieces = {'%m': "'01'", '%d': "'01'", '%H': "'00'", '%M': "'00'", '%S': "'00'"} %}
    {% set pattern, at = [], namespace(position=1) %}
    {% for token in prata_format_tokens(format) %}
        {% set width = 4 if token == '%Y' else 2 if token in pieces else 1 %}
        {% if width > 1 %}
            {% do pieces.update({token: 'substr(%s, %d, %d)' % (raw, at.position, width)}) %}
            {% do pattern.append('[12]\\d{3}' if token == '%Y' else directives[token][1].replace('0?', '0').replace('2[0-4]', '2[0-3]')) %}
        {% elif token in ('/', '-', '.', ':', ' ', 'T') %}
            {% do pattern.append('[' ~ token ~ ']') %}
        {% else %}
            {{ return(none) }}
        {% endif %}
        {% set at.position = at.position + width %}
    {% endfor %}
    {% if '%Y' not in pieces %}
        {{ return(none) }}
    {% endif %}
    {% set iso = "concat(%(%Y)s, '-', %(%m)s, '-', %(%d)s, ' ', %(%H)s, ':', %(%M)s, ':', %(%S)s)" % pieces %}
    {{ return('case when %s then try_cast(%s as %s) end'
        % (prata_matches(raw, pattern | join), iso, prata_sql_type({'type': 'timestamp'}))) }}
{% endmacro %}
