"""From a database's types to prata's."""

import re
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from prata.contract.literals import MAX_PRECISION
from prata.contract.model import DataType
from prata.infer.sampling import BOOLEAN, DOUBLE, STRING, TIMESTAMP

INTEGER, DATE = DataType("integer"), DataType("date")
ANY_NUMBER = (DataType("decimal", 38, 10), DataType("decimal", 38, 20))
_UNSIGNED_64, _MONEY = DataType("decimal", 20, 0), DataType("decimal", 21, 4)
_NO_SCALE = "The database sets no scale. A value with more decimals will go to quarantine."
# SQLite takes any word for a type, and SQLAlchemy takes those that it does not know for numbers.
_SQLITE_WORDS = (
    ("timestamp|datetime", sa.DateTime()),
    ("uuid|guid|string|enum|interval|point|xml|binary", sa.Text()),
    ("serial", sa.Integer()),
)


@dataclass(frozen=True)
class Declared:
    types: tuple[DataType, ...] = ()
    """The catalog's, then wider ones for values that do not fit it. None where the catalog names none."""
    remark: str | None = None


def declared_type(found: Any, sqlite_text: str | None, dialect: sa.Dialect) -> Declared:
    """`sqlite_text` is the type as it was written, of which SQLite enforces nothing."""
    if sqlite_text is None:
        return _enforced(getattr(found, "data_type", found), dialect)
    found = next((kind for words, kind in _SQLITE_WORDS if re.search(words, sqlite_text, re.IGNORECASE)), found)
    is_unknown = type(found) is sa.NUMERIC and not re.match("num|dec|money", sqlite_text, re.IGNORECASE)
    if is_unknown or not sqlite_text:
        return Declared()
    declared = _enforced(found, dialect)
    if declared.types[0].kind in ("integer", "decimal"):
        return Declared(tuple(dict.fromkeys((*declared.types, ANY_NUMBER[0], DOUBLE))), declared.remark)
    return declared


def _enforced(found: Any, dialect: sa.Dialect) -> Declared:
    name, is_mysql = type(found).__name__.upper(), dialect.name in ("mysql", "mariadb")
    if isinstance(found, sa.Boolean):
        return Declared((BOOLEAN,))
    if is_mysql and name == "TINYINT" and found.display_width == 1:  # Its `boolean`, which may hold a 2.
        return Declared((BOOLEAN, INTEGER))
    if is_mysql and name == "BIT":
        return Declared((BOOLEAN if (found.length or 1) == 1 else INTEGER if found.length < 64 else _UNSIGNED_64,))
    if isinstance(found, sa.Float):
        return Declared((DOUBLE,))
    if isinstance(found, sa.Numeric):
        return _decimal(found.precision, found.scale or 0)
    if isinstance(found, sa.Integer) or name == "YEAR":
        return Declared((_UNSIGNED_64 if name == "BIGINT" and getattr(found, "unsigned", False) else INTEGER,))
    if name in ("MONEY", "SMALLMONEY"):
        return Declared((_MONEY,))
    if isinstance(found, sa.DateTime):
        return Declared((TIMESTAMP,))
    if isinstance(found, sa.Date):
        return Declared((DATE,))
    if isinstance(found, sa.String):
        return Declared((STRING,))
    what = "this column's type" if name == "NULLTYPE" else f"the type {name.lower()}"
    return Declared((STRING,), f"prata lacks {what}, and keeps its text.")


def _decimal(precision: int | None, scale: int) -> Declared:
    if precision is None:
        return Declared(ANY_NUMBER, _NO_SCALE)
    # PostgreSQL's scale may be negative, or greater than the precision.
    digits, scale = max(precision - scale, 0), max(scale, 0)
    if digits + scale <= MAX_PRECISION:
        return Declared((DataType("decimal", digits + scale, scale),))
    remark = f"The database allows more than {MAX_PRECISION} digits. A value that has them will go to quarantine."
    return Declared((DataType("decimal", MAX_PRECISION, min(scale, 20)),), remark)
