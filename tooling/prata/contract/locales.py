"""Locales and time zones: which exist, and how a locale writes numbers and dates."""

import re
import zoneinfo
from functools import cache
from typing import Literal

from prata.contract.suggest import closest, suggestion
from prata.support.errors import UsageError

_COMMON_LOCALES = ("pt_BR", "pt_PT", "es_ES", "es_AR", "es_MX", "es_CO", "es_CL", "en_US", "en_GB")
# Files of the time zone database that are no place on Earth, and that SQL engines do not know.
_NOT_ZONES = re.compile(r"localtime|posixrules|Factory|(right|posix)/.*")


@cache
def check_locale(name: str) -> str:
    """The locale in its usual spelling (`pt-br` gives `pt_BR`)."""
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale.parse(name.replace("-", "_"))
        # Babel falls back to a likely territory, which may write numbers the other way.
        if set(re.split("[-_]", name.lower())) <= set(str(locale).lower().split("_")) and locale.language != "root":
            return str(locale)
    except (ValueError, TypeError, UnknownLocaleError):
        pass
    hint = suggestion(name, _COMMON_LOCALES, "Write a language and a country, like pt_BR, es_AR or en_US.")
    raise UsageError(f"`{name}` is not a locale. {hint}")


@cache
def check_timezone(name: str) -> str:
    try:
        if not _NOT_ZONES.fullmatch(name):
            return zoneinfo.ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        pass
    zones = sorted(zone for zone in zoneinfo.available_timezones() if not _NOT_ZONES.fullmatch(zone))
    by_city = {zone.rpartition("/")[2]: zone for zone in reversed(zones)}
    match = closest(name, zones, 0.8) or by_city.get(closest(name, by_city, 0.75) or "")
    hint = f"Did you mean `{match}`?" if match else "Write its IANA name, like America/Sao_Paulo or UTC."
    raise UsageError(f"`{name}` is not a time zone. {hint}")


@cache
def decimal_mark(locale: str) -> Literal[",", "."]:
    from babel import Locale

    return "," if Locale.parse(locale).number_symbols["latn"]["decimal"] == "," else "."


@cache
def date_order(locale: str) -> Literal["dmy", "mdy"] | None:
    """None where the year comes first, which says nothing of `10/07/2026`."""
    from babel import Locale

    first = re.search("[dMy]", Locale.parse(locale).date_formats["short"].pattern)
    if first is None or first[0] == "y":
        return None
    return "dmy" if first[0] == "d" else "mdy"


def conventions(locale: str | None, kinds: set[str]) -> dict[str, str | None]:
    """What the locale settles for columns of these types."""
    return {
        "decimal_mark": decimal_mark(locale) if locale and kinds & {"integer", "decimal", "double"} else None,
        "date_order": date_order(locale) if locale and kinds & {"date", "timestamp"} else None,
    }


def list_separator(locale: str | None) -> Literal[";", ","]:
    """The delimiter that a spreadsheet expects in a CSV file."""
    return ";" if locale and decimal_mark(locale) == "," else ","
