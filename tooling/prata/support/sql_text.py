"""Names and text in SQL: standard, as DuckDB reads it, unless the name says Spark."""


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text_literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def spark_text_literal(text: object) -> str:
    """Spark reads backslashes as escapes, and fills in ${name} even inside a literal."""
    return "'" + str(text).replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B") + "'"
