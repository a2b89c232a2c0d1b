"""What the report reads: a fixed number of queries over `control`, `quarantine` and `meta`, and no row's values."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from prata.contract.model import Entity
from prata.control.tables import LOADS, OPEN, Row
from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.gate import read_gates
from prata.quality.inventory import Inventory
from prata.quality.missing import find_pending, gaps_in
from prata.quality.profile import LATEST_PROFILES
from prata.quality.results import Result, read_results
from prata.quality.verdicts import read_verdicts, with_gaps

HISTORY_DAYS = 365
LATEST_LOADS = 8
_ASSET = "domain || '.' || entity as activo"


def _last_year(daily: str) -> str:
    """Each table's own last year, so that a table long left alone still shows how it ended."""
    return f"""
        select * from (select *, max(dia) over (partition by activo) as last_day from ({daily}) daily) dated
        where dia > last_day - interval '{HISTORY_DAYS}' day order by dia"""


_DELIVERIES = _last_year(f"""
    select {_ASSET}, cast(coalesce(as_of, ingestion_at) as date) as dia, sum(record_count_bronze) as records,
        sum(record_count_quarantine) as quarantined,
        sum(quality_score * record_count_bronze)
            / nullif(sum(case when quality_score is not null then record_count_bronze end), 0) as score
    from control.batches
    where kind = 'data' and outcome <> 'withdrawn' and not coalesce(is_replaced, false)
    group by 1, 2""")
_SIZES = _last_year("""
    select activo, cast(escaneado_en as date) as dia, max_by(filas, escaneado_en) as filas
    from meta.perfil where posicion = 1 group by 1, 2""")
_CHECK_DAYS = _last_year("""
    select activo, dia, count(*) as checks, sum(failed) as failing from (
        select activo, cast(escaneado_en as date) as dia, max(case when estado = 'pass' then 0 else 1 end) as failed
        from meta.calidad_historial group by activo, cast(escaneado_en as date), control_id
    ) each_check group by activo, dia""")
# By `*`, since format 1 has no count of erased records.
_LOADS = f"""
    select * from (
        select {_ASSET}, *, count(*) over (partition by domain, entity) as attempts,
            row_number() over (partition by domain, entity order by started_at desc nulls first, batch_id desc) as place
        from {LOADS}
    ) ranked where place <= {LATEST_LOADS} order by place"""
# Row number 0 stands for a held batch, not for a record.
_QUARANTINE = f"""
    select {_ASSET}, campo_com_erro as field, regra_violada as reason, count(*) as records,
        min(erro_detectado) as message
    from quarantine.records where status = '{OPEN}' and source_row_number > 0
    group by 1, 2, 3 order by records desc, reason, field"""
# The least and the greatest value are some row's values, so they stay in `meta.perfil`.
_PROFILES = f"""
    select activo, columna, posicion, tipo, filas, nulos, distintos, distintos_aproximados, pii, medido_en
    from ({LATEST_PROFILES}) profiles order by posicion"""
_HELD = f"""
    select {_ASSET}, batch_id, source_file, outcome, reason, message, ingestion_at
    from control.batches where is_blocking order by batch_id"""
_STATES = f"select {_ASSET}, loaded_at, row_count, min_quality_score, error_message from control.entities"
_TAGS = "select * from meta.etiquetas order by columna nulls first, etiqueta"
_LINEAGE = "select origen, destino from meta.linaje where destino <> 'quarantine.records' order by origen, destino"


class ReportData:
    """By asset. What a warehouse does not have yet reads as empty."""

    def __init__(self, project: Project, warehouse: Warehouse, entities: Sequence[Entity], max_age: timedelta) -> None:
        inventory = Inventory(project, warehouse, entities)
        self._warehouse, self._existing, self.personal = warehouse, inventory.existing, inventory.personal
        self.gaps = gaps_in(find_pending(project, warehouse, entities), max_age)
        self.verdicts = with_gaps(read_verdicts(warehouse), self.gaps)
        self.gates = read_gates(warehouse, [entity.id for entity in entities if entity.rules], max_age, self.gaps)
        self.promotion = self._one_each("control.promotion", f"select {_ASSET}, * from control.promotion")
        self.states = self._one_each("control.entities", _STATES)
        self.assets = self._one_each("meta.activos", "select activo, descripcion from meta.activos")
        self.batches = self._one_each(
            "control.batches", f"select {_ASSET}, count(*) as taken from control.batches group by 1"
        )
        self.held = self._grouped("control.batches", _HELD)
        self.deliveries = self._grouped("control.batches", _DELIVERIES)
        self.loads = self._grouped(LOADS, _LOADS)
        self.quarantine = self._grouped("quarantine.records", _QUARANTINE)
        self.sizes = self._grouped("meta.perfil", _SIZES)
        self.profiles = self._grouped("meta.perfil", _PROFILES)
        self.check_days = self._grouped("meta.calidad_historial", _CHECK_DAYS)
        self.tags = self._grouped("meta.etiquetas", _TAGS)
        self.edges = [(row["origen"], row["destino"]) for row in self._rows("meta.linaje", _LINEAGE)]
        self.checks: defaultdict[str | None, list[Result]] = defaultdict(list)
        for result in read_results(warehouse) if "meta.calidad" in self._existing else ():
            self.checks[result.activo].append(result)

    def _rows(self, table: str, sql: str) -> list[Row]:
        return self._warehouse.query(sql).dicts() if table in self._existing else []

    def _one_each(self, table: str, sql: str) -> dict[str, Row]:
        return {row["activo"]: row for row in self._rows(table, sql)}

    def _grouped(self, table: str, sql: str) -> defaultdict[str, list[Row]]:
        grouped = defaultdict(list)
        for row in self._rows(table, sql):
            grouped[row["activo"]].append(row)
        return grouped
