"""The keys of one item of `tests`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from prata.contract.keys.declaration import key
from prata.contract.keys.shapes import FREE_MAP, either, list_of, map_of, one_or_more, text, whole_number
from prata.contract.problems import Place

# A path keeps its `place`, since whether the file is there is asked later.
_PATH = replace(text(filled=True), read=lambda path, _: path)
_BY_REASON = map_of(whole_number(1))


@dataclass(frozen=True, kw_only=True)
class ContractTest:
    place: Place = field(compare=False)
    name: str = key(text(filled=True), "What the test shows.", required=True)
    given: tuple[str, ...] = key(
        one_or_more(_PATH), "The files that land, in this order, from the project's root.", required=True
    )
    rows: tuple[Mapping[str, object], ...] | str | None = key(
        either(list_of(FREE_MAP), _PATH),
        "All the table's rows, in any order, or the path of a CSV with them. Only the columns named are compared.",
        None,
    )
    quarantined: Mapping[str, int] | None = key(
        _BY_REASON, "How many records are in quarantine, by reason. Default: none.", None
    )
    held: Mapping[str, int] | None = key(_BY_REASON, "How many batches are held, by reason. Default: none.", None)
