"""The large load on Spark and Iceberg, beside the same job written by hand."""

import json
import os
from unittest import mock

from benchmarks.loads import HERE, Setup
from benchmarks.measure import agree
from prata.project import open_project

_OWN_TUNING = (
    "spark.sql.catalog.silver_tecnica.table-default.write.parquet.compression-level",
    "spark.sql.codegen.hugeMethodLimit",
    "spark.sql.analyzer.maxIterations",
    "spark.sql.limit.initialNumPartitions",
)


def first_load(setup: Setup) -> None:
    file = setup.input(setup.rows)
    with mock.patch.dict(os.environ, PRATA_TARGET="spark"):
        with setup.project() as project:
            settings = open_project(project.root).connection["server_side_parameters"]
            usual = {name: value for name, value in settings.items() if name not in _OWN_TUNING}
            script = ("python", HERE / "spark_baseline.py", file, json.dumps(usual))
            expected = json.loads(setup.watch.time("Spark SQL", *script, cwd=project.root).splitlines()[-1])
        with setup.project() as project:
            agree("Spark", project.load("on Spark", file), expected)
