"""Standard SQL, as Spark wants it."""

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|(?<!\w)r'[^']*'|(?P<text>'(?:[^'\\]|\\.|'')*')|(?P<parameter>\?)"""
    r"""|(?<![\w.])["`]?bronze["`]?\.(?P<table>["`]?\w+["`]?\.["`]?\w+["`]?)|"[^"]*"|`[^`]*`""",
    re.DOTALL | re.IGNORECASE,
)


def literal(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, datetime):
        return f"timestamp_ntz '{value.isoformat(' ')}'"
    if isinstance(value, date):
        return f"date '{value}'"
    if isinstance(value, bool | int):
        return str(value)
    if isinstance(value, float):
        return f"double('{value}')"
    # Spark fills in ${name} even inside a literal.
    return "'" + str(value).replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B") + "'"


def bronze_view(table: str) -> str:
    """The temporary view that stands for `bronze.<table>`."""
    return "bronze__" + table.replace(".", "__")


def bronze_tables(sql: str) -> set[str]:
    """What the text reads of the catalog `bronze`, as `schema.name`."""
    return {_unquoted(token["table"]) for token in _TOKEN.finditer(sql) if token["table"]}


def translate(sql: str, parameters: Sequence[object] = (), attached: Collection[str] = ()) -> str:
    """Fills in the parameters, keeps a doubled quote (which Spark would drop), and leads `bronze` to its views."""
    values = iter(parameters)

    def rewrite(token: re.Match[str]) -> str:
        if token["text"]:
            return "'" + re.sub(r"(\\.)|''", lambda found: found[1] or "\\'", token["text"][1:-1]) + "'"
        if token["parameter"] and parameters:
            return literal(next(values))
        if token["table"] and (table := _unquoted(token["table"])) in attached:
            return bronze_view(table)
        return token[0]

    return _TOKEN.sub(rewrite, sql)


def _unquoted(name: str) -> str:
    return re.sub('["`]', "", name).lower()
