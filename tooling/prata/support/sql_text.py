"""Names and text in standard SQL, as DuckDB reads it."""


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text_literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
