"""An alert for each change of state: a check or a gate turning bad or good, a batch held, a delivery missing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from prata.engines.base import Warehouse
from prata.quality.gate import GateResult, held_batches
from prata.quality.inventory import Inventory
from prata.quality.missing import Gap
from prata.quality.results import read_results
from prata.quality.webhook import webhook_url


@dataclass(frozen=True)
class Alert:
    """A row of `meta.avisos`, under its columns' names."""

    clave: str
    activo: str | None
    tipo: Literal["control", "puerta", "lote", "entrega", "espera"]
    asunto: str
    estado: Literal["abierto", "resuelto"]
    mensaje: str
    responsable: str | None


def raise_alerts(
    warehouse: Warehouse, inventory: Inventory, gates: Mapping[str, GateResult], now: datetime, gaps: Sequence[Gap]
) -> tuple[Alert, ...]:
    """Compares how things stand with the last alert on each. Of the gates, only those given are judged."""
    states = {
        alert.clave: alert
        for alert in (
            *_checks(warehouse),
            *_gaps(inventory, gaps),
            *_batches(warehouse, inventory),
            *_gates(warehouse, inventory, gates),
        )
    }
    open_alerts = _open_alerts(warehouse)
    changes = [alert for key, alert in states.items() if (alert.estado == "abierto") != (key in open_alerts)]
    changes += [
        replace(alert, estado="resuelto", mensaje=f"{_prefix(alert.activo)}{alert.asunto} is no longer an incident")
        for key, alert in open_alerts.items()
        if key not in states and (alert.tipo != "puerta" or alert.activo not in inventory.entities)
    ]
    if changes:
        last = warehouse.query("select coalesce(max(numero), 0) from meta.avisos").rows[0][0]
        common = {"creado_en": now, "por_enviar": webhook_url() is not None}
        rows = [vars(alert) | common | {"numero": number} for number, alert in enumerate(changes, last + 1)]
        warehouse.insert("meta.avisos", rows)
    return tuple(changes)


def _open_alerts(warehouse: Warehouse) -> dict[str, Alert]:
    found = warehouse.query(
        "select clave, activo, tipo, asunto, estado, mensaje, responsable from meta.avisos"
        " where estado = 'abierto' and numero in (select max(numero) from meta.avisos group by clave) order by numero"
    )
    return {row[0]: Alert(*row) for row in found.rows}


def _prefix(asset: str | None) -> str:
    return f"{asset}: " if asset else ""


def _checks(warehouse: Warehouse) -> Iterator[Alert]:
    for result in read_results(warehouse):
        yield Alert(
            clave=f"control:{result.control_id}",
            activo=result.activo,
            tipo="control",
            asunto=result.control,
            estado="abierto" if result.is_incident else "resuelto",
            mensaje=_prefix(result.activo) + (str(result) if result.is_incident else f"{result.control} passes again"),
            responsable=result.responsable,
        )


def _gaps(inventory: Inventory, gaps: Sequence[Gap]) -> Iterator[Alert]:
    """One for each entity and kind: a source that is down may word its refusal anew each time."""
    owners = {entity.id: entity.owner for entity in inventory.contracted}
    for name, kind in dict.fromkeys((gap.entity, gap.kind) for gap in gaps):
        yield Alert(
            clave=f"{kind}:{name}",
            activo=name,
            tipo=kind,
            asunto="what could not land" if kind == "entrega" else "what waited in Bronze",
            estado="abierto",
            mensaje=f"{name}: {'; '.join(gap.text for gap in gaps if (gap.entity, gap.kind) == (name, kind))}",
            responsable=owners[name],
        )


def _batches(warehouse: Warehouse, inventory: Inventory) -> Iterator[Alert]:
    for batch in held_batches(warehouse):
        if batch.entity in inventory.entities:
            yield Alert(
                clave=f"lote:{batch.entity}:{batch.batch_id}",
                activo=batch.entity,
                tipo="lote",
                asunto=f"batch {batch.batch_id}",
                estado="abierto",
                mensaje=f"{batch.entity}: {batch}",
                responsable=inventory.owners[batch.entity],
            )


def _gates(warehouse: Warehouse, inventory: Inventory, gates: Mapping[str, GateResult]) -> Iterator[Alert]:
    """The gate of an entity that is still waiting for its first batch is closed, but that is no news."""
    if not gates or "control.batches" not in inventory.existing:
        return
    delivered = {
        name for (name,) in warehouse.query("select distinct domain || '.' || entity from control.batches").rows
    }
    for name, gate in gates.items():
        if name in delivered:
            serving = ", and serving is not refreshed" if inventory.entities[name].serve else ""
            news = "open again" if gate.is_open else f"closed{serving}: {'; '.join(gate.reasons)}"
            yield Alert(
                clave=f"puerta:{name}",
                activo=name,
                tipo="puerta",
                asunto="the gate",
                estado="resuelto" if gate.is_open else "abierto",
                mensaje=f"{name}: the gate is {news}",
                responsable=inventory.owners[name],
            )
