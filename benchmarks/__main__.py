"""Runs the benchmarks, checks that their results agree, and prints the table of docs/performance.md."""

import argparse
import contextlib
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks import loads, overhead
from benchmarks.measure import Stopwatch

GROUPS = {"large": loads.large, "small": loads.small, "postgres": loads.postgres, "idle": overhead.idle}
# The work, its measurement, what that is compared with, and the most that their ratio may be.
ROWS = (
    ("first load, {large} rows, `merge`", "merge", "baseline", 1.25),
    ("the same with `scd2`", "scd2", "baseline", 1.75),
    ("then a batch of 1 %, `merge`", "merge 1 %", "baseline", 0.25),
    ("then a batch of 1 %, `scd2`", "scd2 1 %", "baseline", 0.25),
    ("dlt, on a smaller job", "dlt", "baseline", None),
    ("{large} rows against {small}", "merge", "small", 11),
    ("{large} rows, memory limit 2 GB", "merge in 2 GB", "merge", None),
    ("{small} rows in 1,000 files", "1,000 files", "small", 3),
    ("{small} rows of 100 columns", "100 columns", "small", 10),
    ("nothing new in 200 entities", "nothing new", "dbt build", 0.5),
    ("{small} rows from PostgreSQL to Bronze", "from PostgreSQL", "dlt from PostgreSQL", 1),
    ("`prata --help`", "prata --help", "dbt --help", 0.25),
    ("`validate`, 200 entities", "validate", "dbt --help", 1),
)


def print_table(watch: Stopwatch, rows: int) -> None:
    print("| work | median | peak memory | against | ratio | goal |\n| --- | --- | --- | --- | --- | --- |")
    for work, name, other, goal in ROWS:
        if name in watch.samples and other in watch.samples:
            ratio = watch.median(name) / watch.median(other)
            cells = (
                work.format(large=f"{rows:,}", small=f"{rows // 10:,}"),
                f"{watch.median(name):.2f} s",
                f"{watch.peak(name):.1f} GB",
                f"{other}: {watch.median(other):.2f} s, {watch.peak(other):.1f} GB",
                f"{ratio:.2f}",
                "" if goal is None else f"{goal}, {'met' if ratio <= goal else 'missed'}",
            )
            print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the large load; the small ones have a tenth")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs for the next time")
    options = parser.parse_args()
    watch = Stopwatch()
    with contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as folder:
        Path(folder).mkdir(exist_ok=True)
        for _ in range(options.runs):
            for group in options.only:
                GROUPS[group](loads.Bench(Path(folder).resolve(), options.rows, watch))
    print_table(watch, options.rows)
    versions = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "dbt-core", "dlt"))
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(f"\n{options.runs} run(s) each; {machine}, {versions}")


main()
