"""Prints the `export` lines that lead prata to the packages of requirements.txt, given their folder."""

import shlex
import sys
from pathlib import Path

folder = Path(sys.argv[1]).resolve()
settings = {
    "PRATA_SPARK_JARS": sorted(folder.rglob("iceberg-spark-runtime-3.5_2.12-*.jar")),
    "PRATA_DUCKLAKE_EXTENSION": sorted(folder.rglob("*.duckdb_extension")),
    "PYTHONPATH": [folder],
}
for name, paths in settings.items():
    if not paths:
        sys.exit(f"{folder} has nothing for {name}. Install tests/engines/requirements.txt there.")
    print(f"export {name}={shlex.quote(','.join(map(str, paths)))}")
