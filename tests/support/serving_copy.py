"""A serving copy written by hand, which spares the tests of destinations a dbt run for each step."""

import os
from datetime import timedelta
from unittest import mock

import duckdb
import yaml

from prata import api
from prata.engines.duckdb.database import DuckWarehouse
from prata.project import open_project
from prata.serve import sending
from support.project import ScratchProject

TYPES = {"id": "string", "nome": "string", "v": "decimal(12,2)"}


class ServingCopy:
    """Of the entity `fin.t`, whose verdict is `apto`."""

    def __init__(self, root, *places):
        self.scratch = ScratchProject.init(root)
        self.env = {name: value for place in places for name, value in place.env.items()}
        self.serve_to(*(place.settings for place in places))
        self.warehouse = DuckWarehouse(duckdb.connect(config={"autoinstall_known_extensions": False}))
        self.warehouse.query(
            "create schema serving; create schema meta;"
            "create table meta.publicaciones as select 'fin.t' activo, timestamp '2026-01-01' cargado_en, '' mascaras;"
            "create table meta.pendientes (activo text, lote text, desde timestamp);"
            "create table meta.veredictos as select 'fin.t' activo, 'silver_tecnica' capa, 3 controles, 0 incidencias,"
            " 'apto' veredicto, true vigente, 'Fin' responsable, timestamp '2026-01-01' ultima_carga,"
            " make_timestamp(epoch_us(now())) escaneado_en, true cubre_ultima_carga, false carga_detenida,"
            " false sin_cargar"
        )
        self.contract()

    def serve_to(self, *settings):
        self.scratch.write("prata.yml", yaml.safe_dump({"targets": {"dev": {"serve_to": list(settings)}}}))

    def contract(self, name="t", **keys):
        self.scratch.contract({name: {"serve": True, "primary_key": ["id"], "data_types": TYPES} | keys})
        (self.entity,) = api.selected_entities(self.scratch.project)
        self.sql(
            f"update meta.veredictos set activo = 'fin.{name}'; update meta.publicaciones set activo = 'fin.{name}'"
        )

    def sql(self, sql):
        return self.warehouse.query(sql).dicts()

    def holds(self, select):
        self.sql(f"create or replace table serving.{self.entity.model_name} as {select}")

    def holds_rows(self, *rows):
        values = ", ".join(map(repr, rows))
        self.holds(f"select id, nome, v::decimal(12,2) v from (values {values}) t(id, nome, v)")

    def send(self, status=0, scanned=True, is_open=True, max_age=timedelta(1)):
        names = [self.entity.id] * scanned
        arguments = (self.warehouse, [self.entity], names, names * is_open, max_age)
        return self._call(sending.send_to_destinations, *arguments, status=status)

    def scrub(self, status=0):
        return self._call(sending.scrub_destinations, self.warehouse, [self.entity], status=status)

    def drop(self, status=0):
        return self._call(sending.drop_from_destinations, self.entity.id, status=status)

    def differences(self):
        found = self._call(sending.compare_destinations, self.warehouse, [self.entity])
        return [problem.message for problem in found[self.entity.id]]

    def _call(self, function, *arguments, status=None):
        with mock.patch.dict(os.environ, self.env):
            result = function(open_project(self.scratch.root, lock_timeout=1), *arguments)
        assert status is None or result.exit_status == status, result.problems
        return result


def held(place):
    return sorted((row["id"], row["nome"], float(row["v"])) for row in place.read("fin.t"))


def verdict(place):
    (row,) = place.read("meta.veredictos")
    return row["veredicto"], row["vigente"], row["copia"]
