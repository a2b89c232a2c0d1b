"""Runs the benchmarks, checks that their results agree, and prints the table of docs/performance.md."""

import argparse
import contextlib
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from benchmarks import loads, overhead
from benchmarks.measure import Stopwatch

GROUPS = {"large": loads.large, "small": loads.small, "postgres": loads.postgres, "idle": overhead.idle}
MOST_GIGABYTES_WHEN_CAPPED = 3


class Comparison(NamedTuple):
    work: str
    measured: str
    against: str
    goal: float | None = None
    """The most that the ratio may be."""
    aim: float | None = None
    """What we would like it to be."""


COMPARISONS = (
    Comparison("first load, {large} rows, `merge`", "merge", "baseline", 1.25, 0.7),
    Comparison("the same with `scd2`", "scd2", "baseline", 1.75, 1),
    Comparison("then a batch of 1 %, `merge`", "merge 1 %", "baseline", 0.25, 0.12),
    Comparison("then a batch of 1 %, `scd2`", "scd2 1 %", "baseline", 0.25, 0.12),
    Comparison("dlt, on a smaller job", "dlt", "baseline"),
    Comparison("{large} rows against {small}", "merge", "small merge", 11),
    Comparison("{large} rows, memory limit 2 GB", "merge in 2 GB", "merge"),
    Comparison("{small} rows in 1,000 files", "1,000 files", "small merge", 3, 1.5),
    Comparison("{small} rows of 100 columns", "100 columns", "small merge", 10),
    Comparison("nothing new in 200 entities", "nothing new", "dbt build", 0.5, 0.2),
    Comparison("{small} rows from PostgreSQL to Bronze", "from PostgreSQL", "dlt from PostgreSQL", 1, 0.5),
    Comparison("`prata --help`", "prata --help", "dbt --help", 0.25),
    Comparison("`validate`, 200 entities", "validate", "dbt --help", 1),
)


def judged(figure: float, most: float | None, unit: str = "") -> str:
    return "" if most is None else f"{most}{unit}, {'met' if figure <= most else 'missed'}"


def print_table(watch: Stopwatch, rows: int) -> None:
    print("| work | median | peak memory | against | ratio | goal | aim |\n" + "| --- " * 7 + "|")
    for work, name, other, goal, aim in COMPARISONS:
        if name in watch.samples and other in watch.samples:
            ratio = watch.median(name) / watch.median(other)
            is_capped = name == "merge in 2 GB"
            cells = (
                work.format(large=f"{rows:,}", small=f"{rows // 10:,}"),
                f"{watch.median(name):.2f} s",
                f"{watch.peak(name):.2f} GB",
                f"{other}: {watch.median(other):.2f} s, {watch.peak(other):.2f} GB",
                f"{ratio:.2f}",
                judged(watch.peak(name), MOST_GIGABYTES_WHEN_CAPPED, " GB") if is_capped else judged(ratio, goal),
                judged(ratio, aim),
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
