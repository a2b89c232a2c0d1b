"""A first look at some values of each column: which types are worth trying on all of them, and in which locale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prata.contract.locales import date_order, decimal_mark
from prata.contract.model import DataType
from prata.infer import hints
from prata.infer.bronze_rows import BronzeRows
from prata.infer.personal import personal_data

STRING, BOOLEAN, TIMESTAMP = DataType("string"), DataType("boolean"), DataType("timestamp")
EXACT, DOUBLE = DataType("decimal", 38, 18), DataType("double")
_TRIED = (STRING, BOOLEAN, TIMESTAMP, DOUBLE)
_WORTH_TRYING = 0.7
# One for each pair of conventions that some country has.
_LOCALES = ("pt_BR", "en_US", "en_GB")


@dataclass(frozen=True)
class SampledColumn:
    name: str
    candidates: tuple[DataType, ...] = ()
    """In order of preference; string comes after them."""
    personal: str | None = None
    convention: str | None = None
    """The decimal mark or date order that its values prove."""
    two_readings: bool = False
    """It has values that it does not settle by itself."""
    doubt: str | None = None


def sample_columns(bronze: BronzeRows, names: Sequence[str], entity: str) -> list[SampledColumn]:
    bronze.read_sample(names, _TRIED)
    shares = ", ".join(
        f"""sum(weight) filter (value_{i} is not null or error_{i} = 'ambiguous_value')
            / sum(weight) filter (value_{i} is not null or error_{i} is not null) as share_{i},
            bool_or(error_{i} = 'ambiguous_value') as open_{i}"""
        for i in range(1, len(_TRIED))
    )
    rows = bronze.fetch(f"""
        select _origin, list(value_0) filter (value_0 is not null) as texts,
            count(distinct value_1) as truths, {shares},
            nullif(any_value(convention_2), 'open') as date_order, nullif(any_value(convention_3), 'open') as mark
        from trial join evidence using (_origin) group by _origin
    """)
    by_position = {row["_origin"]: row for row in rows}
    return [_sampled(name, by_position.get(n, {}), entity) for n, name in enumerate(names)]


def _sampled(name: str, row: dict[str, Any], entity: str) -> SampledColumn:
    texts: list[str] = row.get("texts") or []
    is_boolean, is_moment, is_number = ((row.get(f"share_{i}") or 0) >= _WORTH_TRYING for i in (1, 2, 3))
    # A lone N or F is as likely a region or a sex, and 0 and 1 are as likely counts.
    says_truth = row.get("truths") == 2 or any(text.lower() in ("true", "false", "sim", "não") for text in texts)
    if is_boolean and says_truth and not is_number:
        return SampledColumn(name, (BOOLEAN,))
    found = personal_data(name, texts, entity)
    personal = found.what if found else None
    if is_moment and (not is_number or (hints.names_a_date(name) and _are_recent(texts))):
        return SampledColumn(name, (TIMESTAMP,), personal, row["date_order"], bool(row["open_2"]))
    if (found and found.is_text) or not is_number or hints.names_a_code(name):
        return SampledColumn(name, personal=personal)
    doubt = (
        "its numbers could be dates as yyyymmdd. If they are, make it a date."
        if is_moment and _are_recent(texts)
        else None
    )
    return SampledColumn(name, (EXACT, DOUBLE), personal, row["mark"], bool(row["open_3"]), doubt)


def _are_recent(texts: Sequence[str]) -> bool:
    return all(re.match(r"19|20|9999|\D", text) for text in texts)


def choose_locale(columns: Sequence[SampledColumn], default: str | None) -> tuple[str | None, str | None]:
    """The locale, and what is in doubt about it. The default stands unless the values contradict it."""
    proven = {column.convention for column in columns if column.convention}
    if not proven or (default and proven <= _conventions(default)):
        return default, None
    options = [locale for locale in _LOCALES if proven <= _conventions(locale)]
    if not options:
        return None, "The columns do not all follow one locale, so none is set: each batch's own values decide."
    unsettled = {column.candidates[0] for column in columns if column.two_readings}
    open_facts = [fact for kind, fact in ((EXACT, decimal_mark), (TIMESTAMP, date_order)) if kind in unsettled]
    if any(len({fact(locale) for locale in options}) > 1 for fact in open_facts):
        return None, "The values do not settle the locale. Set `locale`."
    best = max(options, key=lambda locale: len(_conventions(locale) & _conventions(default)) if default else 0)
    signs = {",": "a decimal comma", ".": "a decimal point", "dmy": "the day first", "mdy": "the month first"}
    shown = " and ".join(signs[sign] for sign in sorted(proven))
    return best, f"The values have {shown}, as in {best}. If the source is from elsewhere, change `locale`."


def _conventions(locale: str) -> set[str | None]:
    return {decimal_mark(locale), date_order(locale)}
