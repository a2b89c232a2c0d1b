"""What `meta.veredictos` says at a destination: the warehouse's verdict, made worse where the copy there lags."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from prata.serve.base import VERDICT_COLUMNS, Verdicts

CURRENT, BEHIND, ABSENT = "al día", "atrasada", "ausente"
"""The values of `copia`, which is null for a table that is not served there."""
_CLAIMS = {None: 0, ABSENT: 1, BEHIND: 2, CURRENT: 2}


def merged(
    verdicts: Verdicts,
    copies: Mapping[str, str | None],
    left: Mapping[str, bool],
    owner: str,
    now: datetime,
    max_age: timedelta,
    stored: Verdicts,
) -> Verdicts:
    """A row for each asset. Other owners keep theirs, unless this one has the better claim to speak of that table.

    In `copies`, None is a table of ours that this scan did not look at: it stands as it did, if nothing was loaded.
    `left` are the tables that another warehouse is ahead on. Their rows stay, made worse if the gate is closed.
    """
    ours = {row["activo"]: row for row in stored if row["servido_por"] == owner}
    rows = {row["activo"]: row for row in stored if row["servido_por"] != owner}
    for verdict in verdicts:
        name = verdict["activo"]
        if name in left and name in ours:
            rows[name] = _judged(ours[name], BEHIND) if left[name] else ours[name]
            continue
        copy = copies.get(name)
        if copy is None and name in copies:
            before = ours.get(name, {})
            stands = before.get("copia") == CURRENT and before["ultima_carga"] == verdict["ultima_carga"]
            copy = CURRENT if stands else BEHIND
        if name not in rows or copy in (CURRENT, BEHIND) or _CLAIMS[copy] > _CLAIMS.get(rows[name]["copia"], 0):
            lapses = (verdict["escaneado_en"] or now) + max_age
            row = _judged(verdict, copy) | {"enviado_en": now, "vigente_hasta": lapses, "servido_por": owner}
            rows[name] = {column: row[column] for column in VERDICT_COLUMNS}
    return [rows[name] for name in sorted(rows)]


def with_copy(name: str, copy: str | None, owner: str, stored: Verdicts) -> Verdicts:
    """Between scans. With no `copy`, the asset's row goes."""
    others = [row for row in stored if (row["activo"], row["servido_por"]) != (name, owner)]
    return [row if row in others else _judged(row, copy) for row in stored] if copy else others


def _judged(verdict: dict[str, Any], copy: str | None) -> dict[str, Any]:
    row = verdict | {"copia": copy}
    if copy in (BEHIND, ABSENT):
        row["vigente"] = False
        if row["veredicto"] == "apto":
            row |= {"veredicto": "con incidencias", "incidencias": 1}
    return row
