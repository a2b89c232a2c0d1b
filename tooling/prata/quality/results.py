"""The latest result of each check, and every result so far."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from prata.engines.base import Warehouse
from prata.quality.meta import read_rows, store_if_changed
from prata.support.language import Phrase, composed, phrase, reworded
from prata.wording.checks import STATES, check_detail, check_measure, check_name

State = Literal["pass", "warn", "fail", "error"]
DIMENSIONS = ("completitud", "unicidad", "validez", "consistencia", "frescura", "exactitud")


@dataclass(frozen=True)
class Result:
    """A row of `meta.calidad`, under its columns' names."""

    activo: str | None
    columna: str | None
    control: str
    estado: State
    herramienta: Literal["dbt", "soda"]
    dimension: str
    responsable: str | None
    escaneado_en: datetime
    origen: str
    control_id: str
    fallos: int | None = None
    valor: float | None = None
    detalle: str | None = None
    fallando_desde: datetime | None = None
    bloquea: bool = True
    """False for a check that alerts, and leaves the verdict and the gate alone."""

    @property
    def is_incident(self) -> bool:
        return self.estado != "pass"

    @property
    def name(self) -> Phrase:
        return reworded(self.control, check_name(self.control, self.activo))

    @property
    def measure(self) -> str:
        return check_measure(self.control, self.activo, self.valor, self.fallos)

    @property
    def summary(self) -> Phrase:
        remark = check_detail(self.detalle) or (
            phrase("technical detail: {detail}", detail=self.detalle) if self.detalle else self.measure
        )
        layout = "{name}: {state} ({remark})" if remark else "{name}: {state}"
        return reworded(str(self), composed(layout, name=self.name, state=STATES[self.estado], remark=remark))

    def __str__(self) -> str:
        remark = self.detalle or (f"value {self.valor:.10g}" if self.valor is not None else None)
        return f"{self.control}: {self.estado}" + (f" ({remark})" if remark else "")


def read_results(warehouse: Warehouse) -> list[Result]:
    results = (Result(**row) for row in read_rows(warehouse, "meta.calidad"))
    return sorted(results, key=lambda result: (result.activo or "", result.control, result.control_id))


def store_results(warehouse: Warehouse, fresh: Sequence[Result], retire: Callable[[Result], bool]) -> list[Result]:
    """Each fresh result takes its check's place. Of the other checks, those that `retire` picks leave the verdict."""
    previous = {result.control_id: result for result in read_results(warehouse)}
    dated = [_with_start(result, previous.get(result.control_id)) for result in fresh]
    latest = {key: result for key, result in previous.items() if not retire(result)}
    latest |= {result.control_id: result for result in dated}
    warehouse.insert("meta.calidad_historial", [vars(result) for result in dated])
    store_if_changed(warehouse, "meta.calidad", [vars(result) for result in latest.values()])
    return dated


def forget_values(warehouse: Warehouse, control_ids: Collection[str]) -> None:
    """A check on a column that is classified PII today loses the values that were stored before."""
    for result in read_results(warehouse) if control_ids else ():
        if result.control_id in control_ids and result.valor is not None:
            _forget(warehouse, result.control_id, result.activo)


def forget_retired_values(warehouse: Warehouse, is_personal: Callable[[str, str], bool]) -> None:
    """The same for checks that are gone, as those on a column's old name are."""
    found = warehouse.query(
        "select distinct control_id, activo, columna from meta.calidad_historial"
        " where herramienta = 'soda' and valor is not null and fallos is null and columna is not null"
        " and activo is not null and control_id not in (select control_id from meta.calidad)"
    )
    for control_id, asset, column in found.rows:
        if is_personal(asset, column):
            _forget(warehouse, control_id, asset)


def _forget(warehouse: Warehouse, control_id: str, asset: str | None) -> None:
    warehouse.query(
        "update meta.avisos set traduccion = null,"
        " mensaje = asunto || ': the details are withdrawn, as they may be personal'"
        " where estado = 'abierto' and clave in (?, ?)",
        [f"control:{control_id}", f"puerta:{asset}"],
    )
    warehouse.query("update meta.calidad_historial set valor = null where control_id = ?", [control_id])


def _with_start(result: Result, previous: Result | None) -> Result:
    if not result.is_incident:
        return result
    return replace(result, fallando_desde=(previous and previous.fallando_desde) or result.escaneado_en)
