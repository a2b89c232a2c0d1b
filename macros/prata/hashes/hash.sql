{# SHA-256, in hex, of fields given as {'sql': …, 'column': …}.

   Cleaned text has no control characters but tabs and line breaks, so three of them can part the fields (31),
   stand for null (30) and end a name (29). A named field counts only where it is not null, so a row's hash
   outlives the arrival of more such columns. #}
{% macro prata_hash(fields, named_fields=[]) %}
    {% set texts = [] %}
    {% for field in fields %}
        {% do texts.append('coalesce(' ~ prata_as_text(field.sql, field.column) ~ ', chr(30))') %}
    {% endfor %}
    {#- None of these is null, and concat is quicker than concat_ws. #}
    {% set parts = ['concat(' ~ texts | join(', chr(31), ') ~ ')'] if texts | length > 1 else texts %}
    {% for field in named_fields | sort(attribute='column.name', case_sensitive=true) %}
        {% do parts.append(prata_literal(field.column.name) ~ ' || chr(29) || ' ~ prata_as_text(field.sql, field.column)) %}
    {% endfor %}
    {% if fields and not named_fields %}
        {{ return(prata_sha256(parts[0])) }}
    {% endif %}
    {{ return(prata_sha256('concat_ws(chr(31), ' ~ (parts or ["''"]) | join(', ') ~ ')')) }}
{% endmacro %}
