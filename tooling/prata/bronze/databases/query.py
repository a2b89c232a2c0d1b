"""Puts a user's query inside one of ours. Its text is cut between tokens, and never written anew."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import Dialect, TokenType
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token

from prata.bronze.records import Records

_SQLGLOT_NAMES = {"mssql": "tsql", "mariadb": "mysql", "postgresql": "postgres"}
_NO_NESTED_WITH = ("mssql", "oracle")
# SQL Server refuses, and MariaDB ignores, an inner `order by` that does not choose rows.
_ALL_ROWS = {"mssql": "offset 0 rows", "mariadb": "limit 18446744073709551615"}
_CHOOSING = {"mssql": {"TOP", "OFFSET"}, "mariadb": {"LIMIT", "OFFSET", "FETCH"}}


@dataclass(frozen=True)
class Start:
    """Where a cursor's window opens."""

    header: str
    literal: str

    def where(self, column: str) -> str:
        return f" where {column} >= {self.literal} or {column} is null"


@dataclass(frozen=True)
class Selection:
    chunks: Iterator[Records]
    is_whole: bool
    """No row was left out for being before the start."""
    lossy: dict[int, str] = field(default_factory=dict)
    """By position, DuckDB's SQL for as much of a value as Bronze format 1 kept."""


class Query:
    def __init__(self, sql: str, dialect: str) -> None:
        tokens = _outer_tokens(sql, dialect)
        kinds = [token.token_type for token in tokens]
        self.is_select = bool(kinds) and kinds[0] in (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN)
        self._with, self._body = "", sql
        if dialect in _NO_NESTED_WITH and kinds[:1] == [TokenType.WITH] and TokenType.SELECT in kinds:
            cut = tokens[kinds.index(TokenType.SELECT)].start
            self._with, self._body = sql[tokens[0].start : cut] + "\n", sql[cut:]
        words = {token.text.upper() for token in tokens}
        if TokenType.ORDER_BY in kinds and dialect in _ALL_ROWS and not words & _CHOOSING[dialect]:
            self._body += f"\n{_ALL_ROWS[dialect]}"

    def by_name(self, selected: str, where: str) -> str:
        return f"{self._with}select {selected} from (\n{self._body}\n) prata_source{where}"

    def by_position(self, names: Sequence[str], selected: str, where: str) -> str:
        """Gives the columns these names, so that their own may repeat."""
        opening = f"{self._with}, " if self._with else "with "
        inner = f"prata_source({', '.join(names)}) as (\n{self._body}\n)"
        return f"{opening}{inner}\nselect {selected} from prata_source{where}"


def _outer_tokens(sql: str, dialect: str) -> list[Token]:
    """Those outside all brackets, and the outermost opening brackets."""
    try:
        tokens = (Dialect.get(_SQLGLOT_NAMES.get(dialect, dialect)) or Dialect)().tokenize(sql)
    except TokenError:
        return []
    outer, depth = [], 0
    for token in tokens:
        if depth == 0 and token.token_type != TokenType.SEMICOLON:
            outer.append(token)
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
    return outer
