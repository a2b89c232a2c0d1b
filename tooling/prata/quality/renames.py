"""Takes a renamed entity's quality record to its new name. `control.entities.scanned_as` says where it still is."""

from prata.engines.base import Warehouse
from prata.quality.meta import digest

_RECORD = ("calidad_historial", "ejecuciones", "avisos")
_PRESENT = ("calidad", "perfil")
"""These have a row for each check or column."""


def follow_renames(warehouse: Warehouse) -> None:
    """All go by way of a name that no table has, so names may swap, and a step that was cut short can be repeated."""
    if "control.entities" not in warehouse.tables():
        return
    rows = [row for row in warehouse.query("select * from control.entities").dicts() if row.get("scanned_as")]
    for is_last in (False, True):
        for row in rows:
            in_transit = f"renaming.{digest(row['first_name'])}"
            name = f"{row['domain']}.{row['entity']}" if is_last else in_transit
            with warehouse.transaction():
                if row["scanned_as"] != name:
                    _move(warehouse, row["scanned_as"], name)
                warehouse.query(
                    "update control.entities set scanned_as = nullif(?, domain || '.' || entity)"
                    " where domain = ? and entity = ?",
                    [name, row["domain"], row["entity"]],
                )
            row["scanned_as"] = name


def _move(warehouse: Warehouse, old: str, new: str) -> None:
    # dbt's tests are named after the model, and have to run again.
    warehouse.query("delete from meta.calidad where activo = ? and herramienta = 'dbt'", [old])
    warehouse.query("delete from meta.publicaciones where activo = ?", [old])
    for table in _PRESENT:
        if warehouse.query(f"select 1 from meta.{table} where activo = ? limit 1", [old]).rows:
            warehouse.query(f"delete from meta.{table} where activo = ?", [new])
    warehouse.query("update meta.avisos set clave = replace(clave, ?, ?) where activo = ?", [f":{old}", f":{new}", old])
    for table in (*_RECORD, *_PRESENT):
        warehouse.query(f"update meta.{table} set activo = ? where activo = ?", [new, old])
