"""What the tests of the report share: hostile text, a way to read the page, and a warehouse grown large."""

import html
import re
from datetime import datetime

NOW = datetime(2026, 3, 2, 9)
MARKUP = "</style></script>\"'><img src=x onerror=alert(1)>&amp;"
OWNERS = 7


def report_of(project):
    project.prata("report")
    return project.read("report.html")


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def entries(page):
    """The markup of each table, by name."""
    found = re.findall(r'<details class="table.*?</details>', page, re.DOTALL)
    return {re.search(r'class="body" id="(.*?)"', entry)[1]: entry for entry in found}


def health_by_table(page):
    return {name: re.search(r'data-health="(\w+)"', entry)[1] for name, entry in entries(page).items()}


def owner_sections(page):
    """The words under "Needs attention", by owner."""
    section = re.search(r'<section id="attention".*?</section>', page, re.DOTALL)[0]
    return {
        words(re.search("<h3>(.*?)<small>", section)[1]): words(section)
        for section in section.split('<div class="owner-section">')[1:]
    }


def grow(project, tables, days):
    """Copies fin.pedidos as `tables` entities, loaded and scanned daily. One in 10 fails, and one in 25 is stale."""
    entity = {"data_types": {"valor": "integer"}}
    project.contract(
        {f"t{n}": entity | {"tags": {"governance.data_owner": f"Team {n % OWNERS}"}} for n in range(tables)}, "Big_Erp"
    )
    each, daily = f"range({tables}) t(n)", f"range({tables}) t(n), range({days}) d(back)"
    day = f"timestamp '{NOW}' - to_days(back::int)"
    asset = "'big.t' || n as activo"
    owned = f"{asset}, 'Team ' || n % {OWNERS} as responsable"
    keys = "'big' as domain, 't' || n as entity"
    size = "((n + 1) * (if(back % 7 < 2, 300, 900) + hash(n, back) % 200))::bigint"
    bad = f"{size} * if(back % 61 = 5, 20, (hash(back, n) % 3)::int) // 100"
    counts = (
        f"'b' || back as batch_id, 'data/' || back || '.csv' as source_file, {size} as record_count_bronze,"
        f" {size} - {bad} as record_count_silver, {bad} as record_count_quarantine,"
        f" 100 - 100 * ({bad}) / {size} as quality_score"
    )
    copies = [
        ("control.entities", each, keys),
        ("control.batches", daily, f"{keys}, {counts}, {day} as as_of, {day} as ingestion_at"),
        ("control.control_silver_technical_loads", daily, f"{keys}, {counts}, {day} as started_at"),
        ("meta.activos", each, owned),
        (
            "meta.calidad",
            each,
            f"{owned}, if(n % 10 = 3 and herramienta = 'soda', 'fail', 'pass') as estado,"
            " escaneado_en - to_days(if(n % 25 = 0, 3, 0)) as escaneado_en",
        ),
        (
            "meta.calidad_historial",
            daily,
            f"{asset}, {day} as escaneado_en, if(hash(n, back, control) % 150 = 0, 'fail', 'pass') as estado",
        ),
        (
            "meta.perfil",
            f"(select * from {daily}, range(20) c(place) where back = 0 or place = 0) grid",
            f"{asset}, {day} as escaneado_en, 'coluna_' || place as columna, place + 1 as posicion,"
            f" (n + 1) * 800 * ({days} - back) as filas",
        ),
    ]
    for table, grid, changes in copies:
        own = "entity = 'pedidos'" if table.startswith("control.") else "activo = 'fin.pedidos'"
        own += " and posicion = 1" if table == "meta.perfil" else ""
        project.tamper(f"insert into {table} select model.* replace ({changes}) from {table} model, {grid} where {own}")
    return project
