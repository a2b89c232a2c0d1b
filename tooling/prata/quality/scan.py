"""`prata scan`: dbt's artifacts, Soda, profiles, gates, serving and alerts, in that order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from prata.contract.model import Entity
from prata.engines.connect import open_warehouse
from prata.project import Project
from prata.quality.alerts import Alert, raise_alerts
from prata.quality.gate import GateResult, read_gates
from prata.quality.inventory import refresh_inventory
from prata.quality.meta import default_max_age
from prata.quality.missing import note_gaps
from prata.quality.profile import profile_tables
from prata.quality.results import Result, forget_retired_values
from prata.quality.serving import refresh_serving, require_mask_keys
from prata.quality.verdicts import Verdict, read_incidents, read_verdicts
from prata.quality.webhook import send_alerts
from prata.serve.destinations import check_destinations
from prata.serve.sending import Sending, send_to_destinations
from prata.support import clock
from prata.support.errors import ExitStatus


@dataclass(frozen=True)
class ScanResult:
    """Of the tables that the scan covered."""

    verdicts: tuple[Verdict, ...]
    incidents: tuple[Result, ...]
    gates: tuple[GateResult, ...]
    alerts: tuple[Alert, ...]
    """Those that this scan raised."""
    served: tuple[str, ...]
    """The entities whose serving table and file were refreshed."""
    warnings: tuple[str, ...]
    """What did not work and is tried again next time: the webhook, a profile, a serving file."""
    sending: Sending = field(default_factory=Sending)
    """The tables that changed at the target's destinations, and those that could not."""

    @property
    def exit_status(self) -> ExitStatus:
        return self.sending.exit_status


def import_soda() -> None:
    """For a caller that has time to spare before its scan."""
    from prata.quality.sodacl.internals import new_scan

    new_scan()


def scan_project(project: Project, entities: Sequence[Entity], selected: Sequence[Entity] | None = None) -> ScanResult:
    """`entities` is all of them. With `selected`, only those and the models downstream of them are scanned."""
    from prata.quality.sodacl.context import ScanContext
    from prata.quality.sodacl.runner import parse_project, run_checks

    check_destinations(project)
    project.progress("scanning")
    checks = parse_project(project, entities if selected is None else selected)
    with open_warehouse(project) as warehouse:
        inventory = refresh_inventory(project, warehouse, entities)
        scope = None if selected is None else inventory.with_downstream(entity.id for entity in selected)
        assets = inventory.owners.keys() if scope is None else scope & inventory.owners.keys()
        now = clock.now()
        run_checks(checks, ScanContext(project, warehouse, inventory, now, scope))
        if inventory.personal.exists:
            forget_retired_values(warehouse, inventory.personal.in_column)
        warnings = profile_tables(warehouse, inventory, assets, now)
        gaps = note_gaps(project, warehouse, entities)
        gates = read_gates(warehouse, sorted(assets & inventory.entities.keys()), default_max_age(project), gaps)
        scanned = [inventory.entities[name] for name in gates]
        fit = {name for name, gate in gates.items() if gate.is_open}
        served, unpublished = refresh_serving(project, warehouse, scanned, fit, now)
        alerts = raise_alerts(warehouse, inventory, gates, now, gaps, project.language)
        unsent = send_alerts(warehouse, project.language)
        sending = send_to_destinations(project, warehouse, entities, gates, fit, default_max_age(project))
        require_mask_keys(scanned)
        return ScanResult(
            verdicts=tuple(verdict for name, verdict in read_verdicts(warehouse).items() if name in assets),
            incidents=tuple(each for each in read_incidents(warehouse) if scope is None or each.activo in scope),
            gates=tuple(gates.values()),
            alerts=alerts,
            sending=sending,
            served=tuple(served),
            warnings=(*warnings, *unpublished, *([unsent] if unsent else [])),
        )
