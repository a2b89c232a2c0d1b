"""What an owner reads. It is marked with `phrase` or `plural` where it is made, and translated where it is shown."""

import gettext
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path

CATALOGS = Path(__file__).parents[1] / "catalogs"
LANGUAGES = ("en", "pt", "es")


@dataclass(frozen=True)
class _Wording:
    forms: tuple[str, ...]
    """The singular, and the plural if `n` chooses between them."""
    values: Mapping[str, object]
    is_capitalized: bool = False


class Phrase(str):
    """English text, which may be stored or put in JSON as any other, and which a `Language` can say again."""

    wording: _Wording


def _made(wording: _Wording, text: str | None = None) -> Phrase:
    as_stored = {name: str(value) if isinstance(value, Phrase) else value for name, value in wording.values.items()}
    made = Phrase(Language().spell(replace(wording, values=as_stored)) if text is None else text)
    made.wording = wording
    return made


def phrase(text: str, /, **values: object) -> Phrase:
    """`text` is a literal with `{names}`. Numbers and dates among the values follow the locale, and phrases nest."""
    return _made(_Wording((text,), values))


def plural(one: str, many: str, n: int, /, **values: object) -> Phrase:
    """Both may hold `{n}`."""
    return _made(_Wording((one, many), values | {"n": n}))


def composed(layout: str, /, **values: object) -> Phrase:
    """As `phrase`, for a layout that has no words of its own."""
    return _made(_Wording((layout,), values))


def joined(separator: str, parts: Iterable[object]) -> Phrase:
    values = {f"part{n}": part for n, part in enumerate(parts)}
    return composed(separator.join(f"{{{name}}}" for name in values), **values)


def capitalized(text: str) -> Phrase:
    return _made(_Wording(("{text}",), {"text": text}, is_capitalized=True))


def reworded(stored: str, for_owner: object) -> Phrase:
    """Text that programs know, or that only an engineer can use, with what an owner reads in its place."""
    return _made(_Wording(("{text}",), {"text": for_owner}), stored)


@dataclass(frozen=True)
class Language:
    code: str = "en"
    locale: str | None = None
    """For numbers and dates. Without one they are written as the language does, and English dates are ISO."""

    @property
    def tag(self) -> str:
        """As HTML's `lang` takes it."""
        return self.locale.replace("_", "-") if self.locale and self.locale.startswith(f"{self.code}_") else self.code

    def translated(self, text: str) -> str:
        """For the gate and alerts, whose English is the very text that is stored."""
        return text if self.code == "en" else self.say(text)

    def say(self, value: object, dress: Callable[[str], str] = str) -> str:
        """`dress` turns the catalog's text, and never a value, into markup."""
        if isinstance(value, Phrase):
            return self.spell(value.wording, dress)
        if isinstance(value, date):
            return self._day(value) + (f" {value:%H:%M}" if isinstance(value, datetime) else "")
        if isinstance(value, int | float | Decimal):
            return self._number(value)
        return value if isinstance(value, str) else str(value)

    def spell(self, wording: _Wording, dress: Callable[[str], str] = str) -> str:
        catalog, (one, *many) = _catalog(self.code), wording.forms
        form = catalog.ngettext(one, many[0], wording.values["n"]) if many else one and catalog.gettext(one)  # type: ignore[arg-type]
        text = dress(form).format(**{name: self.say(value, dress) for name, value in wording.values.items()})
        return text[:1].upper() + text[1:] if wording.is_capitalized else text

    @property
    def _conventions(self) -> str | None:
        return self.locale or (None if self.code == "en" else self.code)

    def _day(self, day: date) -> str:
        if not self._conventions:
            return day.isoformat()[:10]
        from babel.dates import format_skeleton

        return format_skeleton("yMd", datetime(day.year, day.month, day.day), locale=self._conventions)

    def _number(self, number: int | float | Decimal) -> str:
        text = f"{number:,.10g}" if isinstance(number, float) else f"{number:,}"
        return text.translate(_marks(self._conventions)) if self._conventions else text


@cache
def _marks(locale: str) -> dict[int, str]:
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return {ord(","): get_group_symbol(locale), ord("."): get_decimal_symbol(locale)}


@cache
def _catalog(code: str) -> gettext.NullTranslations:
    """Compiled as it is read, so that no binary copy can fall behind."""
    if code == "en":
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with (CATALOGS / f"{code}.po").open("rb") as file:
        write_mo(compiled, read_po(file))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
