"""Files that a spreadsheet opens and saves again without running or changing a cell."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_ESCAPE = "'"
_LONGEST_CELL = 32_767
_MONTH = "jan|ene|f[e]?[bv]|mar|a[bp]r|ma[iy]|jun|jul|a[ug][go]|se[pt]|o[cu]t|nov|d[ei][cz]"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|['\t\r\n]")
_STAYS_AS_IT_IS = re.compile(r"0|[1-9]\d{0,10}")
_WOULD_BE_CONVERTED = re.compile(
    rf"(?=.*\d)(?:[\d\s.,:/()%$€£+-]|r\$|de\b|[ap]\.?m|e(?=[+-]?\d)|(?:{_MONTH})[a-zç]*+)*+|true|false|verdade[a-z]+|falso",
    re.IGNORECASE,
)
# As Excel and LibreOffice write them in English, Portuguese and Spanish. A row of # is a column that was too narrow.
_ERROR = re.compile(
    r"#N/[AD]|#[¡¿]?(?:DIV/0|REF|VALUE|VALOR|NAME|NOME|NOMBRE|N[UÚ]M|NULL|NULO|SPILL|DESPEJAR|DESBORDAMIENTO|CALC)[!?]"
    r"|Erro?r?:5\d\d|#{3,}"
)


def is_error(text: str) -> bool:
    return _ERROR.fullmatch(text.strip()) is not None


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xls")


def escape(text: str) -> str:
    """For CSV, which has no types: an apostrophe keeps formulas, leading zeros, long numbers and dates as text."""
    is_at_risk = _FORMULA.match(text) or (_WOULD_BE_CONVERTED.fullmatch(text) and not _STAYS_AS_IT_IS.fullmatch(text))
    return _ESCAPE + text if is_at_risk else text


def unescape(text: str) -> str:
    return text.removeprefix(_ESCAPE)


def is_unedited(exported: str, returned: str) -> bool:
    """Saving may change line breaks and outer spaces, cut a long cell, or lose what cp1252 lacks. That is no edit."""
    forms = (exported, exported[:_LONGEST_CELL], exported.encode("cp1252", "replace").decode("cp1252"))
    return _plain(returned) in map(_plain, forms)


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip()


def write_csv(path: Path, rows: Iterable[Sequence[str]], delimiter: str) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Without the BOM, Excel reads it as cp1252.
        csv.writer(file, delimiter=delimiter).writerows([escape(cell) for cell in row] for row in rows)
