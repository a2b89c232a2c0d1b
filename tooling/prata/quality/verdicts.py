"""Reads `meta.veredictos`, and what in `meta` calls for housekeeping."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from operator import itemgetter

from prata.engines.base import Warehouse
from prata.quality.meta import has_meta
from prata.quality.missing import Gap
from prata.quality.results import Result, read_results
from prata.support import clock

FIT, WITH_INCIDENTS, UNWATCHED = "apto", "con incidencias", "sin vigilancia"
SIX_MONTHS = timedelta(days=183)
_COLUMNS = itemgetter(
    *("activo", "capa", "controles", "incidencias", "veredicto", "vigente", "responsable"),
    *("ultima_carga", "escaneado_en", "cubre_ultima_carga"),
)


@dataclass(frozen=True)
class Verdict:
    asset: str
    layer: str
    checks: int
    incidents: int
    verdict: str
    current: bool
    owner: str | None
    loaded_at: datetime | None
    scanned_at: datetime | None
    """Of its oldest Soda result."""
    covers_last_load: bool
    is_unloaded: bool = False
    """An entity with no accepted batch."""


def read_verdicts(warehouse: Warehouse) -> dict[str, Verdict]:
    """By asset, in order. Empty before the first scan."""
    if not has_meta(warehouse):
        return {}
    found = warehouse.query("select * from meta.veredictos order by activo").dicts()
    # Format 1 has no `sin_cargar`.
    return {row["activo"]: Verdict(*(*_COLUMNS(row), row.get("sin_cargar", False))) for row in found}


def with_gaps(verdicts: dict[str, Verdict], gaps: Iterable[Gap]) -> dict[str, Verdict]:
    """Adds what Bronze has told since the last scan."""
    return verdicts | {
        name: replace(verdicts[name], verdict=WITH_INCIDENTS, incidents=max(1, verdicts[name].incidents))
        for name in verdicts.keys() & {gap.entity for gap in gaps}
    }


def unwatched_tables(verdicts: dict[str, Verdict]) -> tuple[str, ...]:
    return tuple(each.asset for each in verdicts.values() if each.verdict == UNWATCHED and not each.is_unloaded)


def read_incidents(warehouse: Warehouse) -> tuple[Result, ...]:
    """The checks whose latest result is not a pass."""
    results = read_results(warehouse) if has_meta(warehouse) else []
    return tuple(result for result in results if result.is_incident)


def long_failing_checks(warehouse: Warehouse) -> tuple[Result, ...]:
    """Checks that have not passed for six months: act on them, or retire them."""
    limit = clock.now() - SIX_MONTHS
    return tuple(each for each in read_incidents(warehouse) if each.fallando_desde and each.fallando_desde <= limit)
