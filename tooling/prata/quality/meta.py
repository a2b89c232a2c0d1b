"""The schema `meta`: its tables and views, made on first use. docs/quality.md describes them."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from prata.contract.durations import parse_duration
from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.views import view_definitions
from prata.settings import SETTINGS_FILE
from prata.support.errors import UsageError

FORMAT_VERSION = 1

_RESULT = (
    "activo string, columna string, control string, estado string, fallos bigint, valor double, herramienta string,"
    " dimension string, responsable string, fallando_desde timestamp, escaneado_en timestamp, detalle string,"
    " origen string, control_id string"
)
_TABLES = {
    "activos": "capa string, activo string, descripcion string, responsable string, tipo string, pruebas_dbt bigint",
    "calidad": _RESULT,
    "calidad_historial": _RESULT,
    "perfil": (
        "activo string, columna string, posicion bigint, tipo string, filas bigint, nulos bigint, distintos bigint,"
        " distintos_aproximados boolean, minimo string, maximo string, pii boolean, medido_en timestamp,"
        " escaneado_en timestamp"
    ),
    "linaje": "origen string, destino string",
    "ascendencia": "activo string, ascendiente string",
    "ejecuciones": (
        "invocacion string, comando string, activo string, estado string, iniciado_en timestamp,"
        " terminado_en timestamp, segundos double, mensaje string"
    ),
    "etiquetas": "activo string, columna string, etiqueta string, valor string",
    "avisos": (
        "numero bigint, activo string, tipo string, asunto string, estado string, mensaje string, responsable string,"
        " creado_en timestamp, por_enviar boolean, enviado_en timestamp, clave string"
    ),
    "mediciones": "metrica string, valor double, estructura string, medido_en timestamp",
    "publicaciones": "activo string, cargado_en timestamp, publicado_en timestamp, fichero string",
    "artefactos": "invocacion string, huella string, cargado_en timestamp",
    "formato": "format_version bigint, huella_vistas string",
}


def ensure_meta(project: Project, warehouse: Warehouse) -> None:
    """Adds what is missing, and keeps the views in step with the maximum age and with `control`."""
    existing = warehouse.tables()
    stored = warehouse.query("select * from meta.formato").dicts() if "meta.formato" in existing else []
    if stored and stored[0]["format_version"] > FORMAT_VERSION:
        raise UsageError(
            f"The schema `meta` has format {stored[0]['format_version']}, of a later prata. Upgrade prata."
        )
    views = view_definitions(warehouse, existing, default_max_age(project))
    current = {"format_version": FORMAT_VERSION, "huella_vistas": digest(*views.values())}
    if stored == [current] and all(f"meta.{name}" in existing for name in (*_TABLES, *views)):
        return
    with warehouse.transaction():
        warehouse.query("create schema if not exists meta")
        for name, columns in _TABLES.items():
            if f"meta.{name}" not in existing:
                warehouse.query(f"create table meta.{name} ({columns})")
        for name, sql in views.items():
            warehouse.query(f"create or replace view meta.{name} as {sql}")
        warehouse.overwrite("meta.formato", [current])


def default_max_age(project: Project) -> timedelta:
    try:
        return parse_duration(str(project.settings.max_age))
    except UsageError as error:
        raise UsageError(f"{SETTINGS_FILE}: max_age: {error}") from None


def read_rows(warehouse: Warehouse, table: str) -> list[dict[str, Any]]:
    return warehouse.query(f"select * from {table}").dicts()


def store_if_changed(warehouse: Warehouse, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Makes a small table hold these rows. Most scans change nothing, and a write is dear on a lakehouse."""
    if {frozenset(row.items()) for row in rows} != {frozenset(row.items()) for row in read_rows(warehouse, table)}:
        warehouse.overwrite(table, rows)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
