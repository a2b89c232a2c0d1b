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
from prata.support.language import Language, Phrase, composed, joined, phrase, reworded
from prata.wording.checks import check_name

_GATE = phrase("the gate")
_GAPS = {"entrega": phrase("what could not land"), "espera": phrase("what waited in Bronze")}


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
    warehouse: Warehouse,
    inventory: Inventory,
    gates: Mapping[str, GateResult],
    now: datetime,
    gaps: Sequence[Gap],
    language: Language,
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
        replace(alert, estado="resuelto", mensaje=_on(alert.activo, _ended(alert)))
        for key, alert in open_alerts.items()
        if key not in states and (alert.tipo != "puerta" or alert.activo not in inventory.entities)
    ]
    if changes:
        last = warehouse.query("select coalesce(max(numero), 0) from meta.avisos").rows[0][0]
        common = {"creado_en": now, "por_enviar": webhook_url() is not None}
        rows = [
            vars(alert) | common | {"numero": number, "traduccion": _translation(alert, language)}
            for number, alert in enumerate(changes, last + 1)
        ]
        warehouse.insert("meta.avisos", rows)
    return tuple(changes)


def _open_alerts(warehouse: Warehouse) -> dict[str, Alert]:
    found = warehouse.query(
        "select clave, activo, tipo, asunto, estado, mensaje, responsable from meta.avisos"
        " where estado = 'abierto' and numero in (select max(numero) from meta.avisos group by clave) order by numero"
    )
    return {row[0]: Alert(*row) for row in found.rows}


def _translation(alert: Alert, language: Language) -> str | None:
    """Stored, since the alert may be sent long after the facts that it was made from have gone."""
    return None if language.code == "en" else language.say(alert.mensaje)


def _on(asset: str | None, news: str) -> Phrase:
    return composed("{asset}: {news}" if asset else "{news}", asset=asset, news=news)


def _ended(alert: Alert) -> Phrase:
    if alert.tipo == "control":
        subject = check_name(alert.asunto, alert.activo)
    elif alert.tipo == "lote":
        subject = phrase("batch {batch}", batch=alert.asunto.removeprefix("batch "))
    else:
        subject = next((known for known in (_GATE, *_GAPS.values()) if known == alert.asunto), alert.asunto)
    return phrase("{subject} is no longer an incident", subject=reworded(alert.asunto, subject))


def _checks(warehouse: Warehouse) -> Iterator[Alert]:
    for result in read_results(warehouse):
        news = result.summary if result.is_incident else phrase("{check} passes again", check=result.name)
        yield Alert(
            clave=f"control:{result.control_id}",
            activo=result.activo,
            tipo="control",
            asunto=result.control,
            estado="abierto" if result.is_incident else "resuelto",
            mensaje=_on(result.activo, news),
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
            asunto=_GAPS[kind],
            estado="abierto",
            mensaje=_on(name, joined("; ", (gap.text for gap in gaps if (gap.entity, gap.kind) == (name, kind)))),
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
                mensaje=_on(batch.entity, batch.summary),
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
            reasons = joined("; ", gate.reasons)
            if gate.is_open:
                news = phrase("the gate is open again")
            elif inventory.entities[name].serve:
                news = phrase("the gate is closed, and serving is not refreshed: {reasons}", reasons=reasons)
            else:
                news = phrase("the gate is closed: {reasons}", reasons=reasons)
            yield Alert(
                clave=f"puerta:{name}",
                activo=name,
                tipo="puerta",
                asunto=_GATE,
                estado="resuelto" if gate.is_open else "abierto",
                mensaje=_on(name, news),
                responsable=inventory.owners[name],
            )
