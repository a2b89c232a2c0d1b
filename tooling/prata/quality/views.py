"""The views of `meta`. They read `control` as it is now, so they stay true between scans."""

from datetime import timedelta

from prata.engines.base import Warehouse
from prata.generate.checks import GENERATED_CHECKS_FOLDER

# All that the views read of `control`, by name, so that it may gain columns.
_CONTROL_COLUMNS = {
    "control.entities": "domain string, entity string, loaded_at timestamp, error_message string",
    "control.batches": (
        "domain string, entity string, batch_id string, kind string, outcome string, is_replaced boolean,"
        " is_blocking boolean, as_of timestamp, ingestion_at timestamp,"
        " record_count_bronze bigint, record_count_invalid bigint"
    ),
}

_DELIVERIES = """
with deliveries as (
    select domain || '.' || entity as activo, as_of, max(ingestion_at) as landed_at,
        sum(record_count_bronze) as filas, sum(coalesce(record_count_invalid, 0)) as invalid
    from {batches} b
    where kind = 'data' and outcome = 'accepted' and not coalesce(is_replaced, false)
    group by domain, entity, as_of
), latest as (
    select * from (
        select *, row_number() over (partition by activo order by landed_at desc) as place from deliveries
    ) ranked where place = 1
), earlier as (
    select d.*, l.as_of as latest_as_of, row_number() over (partition by d.activo order by d.as_of desc) as place
    from deliveries d join latest l on l.activo = d.activo and d.as_of < l.as_of
), usual as (
    select activo,
        median(case when place <= 7 then cast(filas as double) end) as snapshot_rows,
        median(cast(invalid as double) / greatest(filas, 1)) as invalid_share,
        min(filas) as fewest, max(filas) as most,
        count(*) >= 5 and min(as_of) <= max(latest_as_of) - interval '7' day as has_seen_a_week
    from earlier
    where place <= 7 or as_of >= latest_as_of - interval '35' day
    group by activo
)
select l.activo, l.landed_at as ultima_entrega, cast(l.filas as bigint) as filas,
    round(100 * cast(l.invalid as double) / greatest(l.filas, 1), 6) as pct_cuarentena,
    case when l.invalid > 2 * l.filas * u.invalid_share + 3 * sqrt(l.filas * u.invalid_share) + 4
            then round(100 * (cast(l.invalid as double) / l.filas - u.invalid_share), 2)
        when u.activo is not null then 0 end as salto_cuarentena,
    round(100 * (l.filas - u.snapshot_rows) / greatest(u.snapshot_rows, 10), 2) as cambio_foto,
    case when u.has_seen_a_week then round(100 * case
        when l.filas < u.fewest then cast(l.filas - u.fewest as double) / greatest(u.fewest, 50)
        when l.filas > u.most then cast(l.filas - u.most as double) / greatest(u.most, 50)
        else 0 end, 2) end as cambio_incremento
from latest l left join usual u on u.activo = l.activo
"""

_VERDICTS = """
with entities as (
    select domain || '.' || entity as activo, loaded_at, error_message from {entities} e
), builds as (
    select activo, loaded_at from entities
    union all
    select x.activo, max(x.terminado_en) from meta.ejecuciones x join meta.activos a on a.activo = x.activo
    where x.estado = 'success' and a.tipo <> 'entidad' group by x.activo
    union all
    select a.activo, e.loaded_at from meta.ascendencia a join entities e on e.activo = a.ascendiente
    where a.activo not in (select activo from entities)
), loads as (
    select activo, max(loaded_at) as ultima_carga from builds group by activo
), troubled as (
    select activo from entities where error_message is not null
    union
    select domain || '.' || entity from {batches} b where is_blocking
    union
    select p.activo from meta.pendientes p
    left join {batches} b on b.domain || '.' || b.entity = p.activo and b.batch_id = p.lote
    where b.batch_id is null and (p.lote is null or p.desde is null or p.desde < {now} - interval '{max_age}' second)
), delivered as (
    select distinct domain || '.' || entity as activo from {batches} b where kind = 'data' and outcome = 'accepted'
), results as (
    select activo, count(*) as controles, count(case when estado <> 'pass' then 1 end) as incidencias,
        count(case when herramienta = 'dbt' then 1 end) as pruebas_dbt, min(escaneado_en) as oldest,
        count(case when origen like '{generated}/%' then 1 end) as generated,
        min(case when herramienta = 'soda' then escaneado_en end) as escaneado_en
    from meta.calidad where coalesce(bloquea, true) group by activo
), facts as (
    select a.activo, a.capa, a.responsable, l.ultima_carga, r.escaneado_en,
        coalesce(r.controles, 0) as controles,
        greatest(coalesce(r.incidencias, 0), case when t.activo is null then 0 else 1 end) as incidencias,
        t.activo is not null as carga_detenida,
        a.tipo = 'entidad' and d.activo is null as sin_cargar,
        coalesce(r.pruebas_dbt >= a.pruebas_dbt and r.oldest >= coalesce(l.ultima_carga, r.oldest)
            and (d.activo is null or r.generated > 0), false) as cubre_ultima_carga
    from meta.activos a
    left join results r on r.activo = a.activo
    left join loads l on l.activo = a.activo
    left join troubled t on t.activo = a.activo
    left join delivered d on d.activo = a.activo
)
select activo, capa, controles, incidencias,
    case when incidencias > 0 then 'con incidencias' when controles = 0 or sin_cargar then 'sin vigilancia'
        else 'apto' end as veredicto,
    cubre_ultima_carga and coalesce(escaneado_en >= {now} - interval '{max_age}' second, true) as vigente,
    responsable, ultima_carga, escaneado_en, cubre_ultima_carga, carga_detenida, sin_cargar
from facts
"""


def view_definitions(warehouse: Warehouse, existing: set[str], max_age: timedelta) -> dict[str, str]:
    control = {table.removeprefix("control."): _readable(warehouse, table, existing) for table in _CONTROL_COLUMNS}
    return {
        "entregas": _DELIVERIES.format(**control),
        "veredictos": _VERDICTS.format(
            **control, generated=GENERATED_CHECKS_FOLDER, now=warehouse.now_sql, max_age=round(max_age.total_seconds())
        ),
    }


def _readable(warehouse: Warehouse, table: str, existing: set[str]) -> str:
    """Only a build makes or upgrades `control`. Until then, a table that it lacks is empty, and a column is null."""
    present = warehouse.columns(table) if table in existing else {}
    wanted = dict(column.split() for column in _CONTROL_COLUMNS[table].split(","))
    if wanted.keys() <= present.keys():
        return table
    columns = (name if name in present else f"cast(null as {kind}) as {name}" for name, kind in wanted.items())
    return f"(select {', '.join(columns)} {f'from {table}' if present else 'where false'})"
