"""The SQL of prata's Python and of `prata query`: Spark's own, but for `?`, doubled quotes and the catalog `bronze`."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime
from itertools import pairwise

from sqlglot import Token, TokenError, TokenType, tokenize

from prata.engines.base import QueryError
from prata.support.sql_text import spark_text_literal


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
    return spark_text_literal(value)


def bronze_view(table: str) -> str:
    """The temporary view that stands for `bronze.<table>`."""
    return "bronze__" + table.replace(".", "__")


def bronze_tables(sql: str) -> set[str]:
    """What the text reads of the catalog `bronze`, as `schema.name`."""
    return {table for _, _, table in _bronze_names(_tokens(sql))}


def translate(sql: str, parameters: Sequence[object] = (), attached: Collection[str] = ()) -> str:
    """Fills in the parameters, keeps a doubled quote (which Spark would drop), and leads `bronze` to its views."""
    tokens = _tokens(sql)
    marks = [token for token in tokens if token.token_type == TokenType.PLACEHOLDER]
    edits = [(mark.start, mark.end, literal(value)) for mark, value in zip(marks, parameters, strict=bool(parameters))]
    edits += [(start, end, bronze_view(table)) for start, end, table in _bronze_names(tokens) if table in attached]
    edits += [
        (first.end, second.start, "\\'")
        for first, second in pairwise(tokens)
        if first.token_type == TokenType.STRING and sql[first.end : second.start + 1] == "''"
    ]
    for start, end, text in sorted(edits, reverse=True):
        sql = sql[:start] + text + sql[end + 1 :]
    return sql


def _tokens(sql: str) -> list[Token]:
    try:
        # After a bracket, sqlglot does not take all that follows SHOW or EXPLAIN for one token.
        tokens = tokenize(f"({sql}", "spark")[1:]
    except TokenError:
        raise QueryError("This SQL has a quote or a comment that does not end. Close it.") from None
    for token in tokens:
        token.start, token.end = token.start - 1, token.end - 1
    return tokens


def _bronze_names(tokens: Sequence[Token]) -> Iterator[tuple[int, int, str]]:
    """Where each `bronze.schema.name` starts and ends, and its `schema.name`."""
    words = [token.text.lower() for token in tokens]
    for i in range(1, len(words) - 4):
        if words[i] == "bronze" and words[i + 1] == words[i + 3] == "." != words[i - 1]:
            yield tokens[i].start, tokens[i + 4].end, f"{words[i + 2]}.{words[i + 4]}"
