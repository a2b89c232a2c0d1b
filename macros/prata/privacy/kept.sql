{% macro prata_is_blanked() %}{% do return("coalesce(_metadata_source_record_hash = 'blanked', false)") %}{% endmacro %}
