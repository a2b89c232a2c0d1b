"""Several things in one sentence."""

from collections.abc import Sequence

from prata.support.language import Phrase, joined, phrase


def any_of(items: Sequence[str]) -> Phrase:
    return phrase("{others} or {last}", others=_listed(items[:-1]), last=items[-1]) if items[1:] else _listed(items)


def all_of(items: Sequence[str]) -> Phrase:
    return phrase("{others} and {last}", others=_listed(items[:-1]), last=items[-1]) if items[1:] else _listed(items)


def _listed(items: Sequence[str]) -> Phrase:
    return joined(" / " if any("," in item for item in items) else ", ", items)
