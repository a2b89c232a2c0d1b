"""What the names of an entity's files say: its name, a pattern for them and those to come, and their dates."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from prata.bronze.as_of import as_of_in_name
from prata.bronze.limits import Unreadable
from prata.contract.entities import MAX_NAME_LENGTH
from prata.contract.locales import date_order
from prata.contract.naming import snake_case
from prata.infer.hints import MONTH
from prata.support import clock

_EXTENSION = re.compile(r"(\.[A-Za-z]\w{0,6}){1,2}$")
_VARYING = re.compile(rf"\d|(?<![^\W\d_])(?:{MONTH}|março)(?![^\W\d_])", re.IGNORECASE)
_ONLY_VARIES = re.compile(rf"\d+[a-z]?\d*z?|(?=.*\d)[0-9a-f]{{4,}}|\d*(?:{MONTH})\d*")
_SAYS_NOTHING = re.compile(
    r"data|dados|datos|files?|arquivos?|archivos?|inbox|in|inputs?|entradas?|entregas?|landing|raw|downloads?|csv"
    r"|export\w*|extra[ct]\w*|part|parte|lote|batch|relatorio|reporte?|planilhas?|tb|tbl|tab|dim|cad|cadastro|[a-z]"
)
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}(?:[_/]?\d\d){{0,5}}|\d\d_?\d\d_?{_YEAR}|\d\d_?{_YEAR}(?!_\d\d)|\d{{6}}|\d\d_\d\d_\d\d)(?!\d)"
)
_SITE = (
    "loja|lj|filial|filiai|pdv|caixa|caja|terminal|empresa|emp|unidade|unidad|agencia|deposito|almacen|planta|cnpj"
    "|tienda|sucursal|store|shop|branch|company|site|plant"
)
_REGION = (
    "norte|sul|sur|leste|este|oeste|centro|nordeste|sudeste|north|south|east|west|matriz"
    "|ac|ap|ba|ce|df|es|go|ma|mg|ms|mt|pa|pb|pe|pi|pr|rj|rn|ro|rr|rs|sc|se|sp"
)
_PLACE = re.compile(rf"(?<![a-z])(?:(?:{_SITE})(?:_|(?:e?s)?/)?\d+|(?<!\d)(?:{_REGION})(?![a-z\d]))")
_EARLIEST_YEAR, _YEARS_AHEAD = 1990, 5
_TIMES = ("{t}%H{s}%M{s}%S", "{t}%H{s}%M")


def stem(name: str) -> str:
    return _EXTENSION.sub("", name.rpartition("/")[2])


def series(name: str) -> tuple[str, ...]:
    """The words of a name that stay from one delivery to the next."""
    return tuple(word.strip("0123456789") for word in _words(name))


def series_of_path(path: str) -> tuple[str, ...]:
    return series(path.replace("/", "_"))


def places(path: str) -> tuple[str, ...]:
    """The shops, branches and regions that a path names, each of which may number its rows from 1."""
    return tuple(_PLACE.findall(_DATE.sub("#", "/".join(map(snake_case, path.split("/"))))))


def _words(name: str) -> list[str]:
    lasting = (word for word in snake_case(stem(name)).split("_") if word and not _ONLY_VARIES.fullmatch(word))
    return [re.sub(r"^\d{4,}|\d{6,}$", "", word) for word in lasting]


def is_telling(word: str) -> bool:
    return not _SAYS_NOTHING.fullmatch(word)


def shared_name(names: Sequence[str]) -> str:
    """Empty if they share no word. A number stays if all have it, as in `SA1010`."""
    everyones = [{*_words(name), *series(name)} for name in names]
    options = zip(_words(names[0]), series(names[0]), strict=True)
    kept = (next((word for word in pair if all(word in words for words in everyones)), "") for pair in options)
    return "_".join(filter(None, kept))


def name_in_path(path: str) -> str:
    """The file's name without its date or number, else its folder's. Empty if neither has one."""
    names = (re.sub(r"^(\d+(_|$))+|(_\d+)+$", "", snake_case(stem(part))) for part in PurePosixPath(path).parts[::-1])
    return next(filter(None, names), "")[:MAX_NAME_LENGTH].rstrip("_")


def folder_pattern(folder: str) -> str:
    """A folder that is named for a date stands for all such."""
    if partition := re.fullmatch(r"(\w+=)\d.*", folder):
        return f"{partition[1]}*"
    if _VARYING.match(folder) and not series(f"{folder}.x"):
        return "[0-9]*" if folder[0].isdigit() else "*"
    return glob.escape(folder)


def patterns(names: Sequence[str]) -> Iterator[str]:
    """Each matches all these names, which have no folder. The widest comes first."""
    stems = [stem(name) for name in names]
    extension = _shared_end([name[len(part) :] for name, part in zip(names, stems, strict=True)])
    start = _shared_start([_VARYING.split(part)[0] for part in stems])
    has_end = not start or all(map(_VARYING.search, stems))
    end = _shared_end([_VARYING.split(part)[-1] for part in stems]) if has_end else ""
    if 0 < len(start) < 3:  # `A*` would take too many strangers.
        yield f"{start}[0-9]*{end}{extension}"
    if word := re.sub(r"[-_. (]+$", "", start):
        yield f"{word}*{extension}"
    yield f"{start}*{end}{extension}"
    yield f"{start}[0-9]*{end}{extension}"
    yield re.sub(r"\d+", "[0-9]*", glob.escape(names[0]))
    if same := _shared_start(stems):
        yield f"{same}*{extension}"


def _shared_letters(texts: Sequence[str]) -> Iterator[str]:
    for letters in map(set, zip(*texts, strict=False)):
        if len({letter.lower() for letter in letters}) > 1:
            return
        yield glob.escape(letters.pop()) if len(letters) == 1 else f"[{''.join(sorted(letters))}]"


def _shared_start(texts: Sequence[str]) -> str:
    return "".join(_shared_letters(texts))


def _shared_end(texts: Sequence[str]) -> str:
    return "".join(list(_shared_letters([text[::-1] for text in texts]))[::-1])


def dating(names: Sequence[str], locale: str | None) -> tuple[str | None, str | None]:
    """The `as_of_format` that dates all these files, and what is in doubt about it."""
    for orders in (("%Y %m %d",), ("%d %m %Y", "%m %d %Y"), ("%Y %m",), ("%m %Y",)):
        forms = (order.replace(" ", sign) for order in orders for sign in ("-", "_", ".", "", "/"))
        fitting = [form for form in forms if _dates_all(names, form)]
        if len(fitting) > 1 and len(orders) > 1:
            order = date_order(locale) if locale else None
            if order is None:
                doubt = (
                    f'Set `file.as_of_format` to "{fitting[0]}" or "{fitting[1]}", which both fit the files\' names.'
                )
                return None, doubt
            fitting = [form for form in fitting if form[1] == order[0]]
        if fitting:
            times = (time.format(t=t, s=s) for time in _TIMES for t in ("_", "-", "T", " ", "") for s in ("", *"-_.:"))
            return next((form for time in times if _dates_all(names, form := fitting[0] + time)), fitting[0]), None
        if any(_has_date(name, order) for order in orders for name in names):
            break  # The month of a whole date would make one snapshot of many.
    return None, None


def _has_date(name: str, order: str) -> bool:
    return any(_shape(order.replace(" ", sign)).search(name) for sign in "-_.")


def _shape(form: str) -> re.Pattern[str]:
    """With no digit beside it, but for a time after a day: otherwise a long number would pass for a date."""
    shape = re.sub(r"%[mdHMS]", r"\\d\\d", re.escape(form).replace("%Y", r"\d{4}"))
    return re.compile(rf"(?<!\d){shape}" + (r"(?:\d{4}|\d{6})?" if form == "%Y%m%d" else "") + r"(?!\d)")


def _dates_all(names: Sequence[str], form: str) -> bool:
    whole, years = _shape(form), range(_EARLIEST_YEAR, clock.now().year + _YEARS_AHEAD)
    with suppress(Unreadable):
        return all(whole.search(name) and as_of_in_name(name, form).year in years for name in names)
    return False
