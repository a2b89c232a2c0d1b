"""Runs the benchmarks, checks that their results agree, and prints the table of docs/performance.md."""

import argparse
import compileall
import contextlib
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import prata
from benchmarks import contracts, drafts, erasure, formats, loads, overhead, serving, shapes, spark
from benchmarks.measure import Stopwatch

GROUPS = {
    "large": loads.large,
    "small": loads.small,
    "wide": shapes.wide,
    "narrow": shapes.narrow,
    "erasure": erasure.erasure,
    "postgres": loads.postgres,
    "serving": serving.to_postgres,
    "idle": overhead.idle,
    "batches": overhead.old_batches,
    "rules": contracts.rules,
    "tests": contracts.tests,
    "infer": drafts.database,
    "fixed": formats.fixed_width,
    "memory": formats.memory,
    "invoices": formats.invoices,
    "spark": spark.first_load,
    "huge": loads.huge,
}
ON_REQUEST = ("spark", "huge")
MOST_GIGABYTES = {"merge": 4, "scd2": 4, "merge in 2 GB": 3}


class Comparison(NamedTuple):
    work: str
    measured: str
    against: str
    limit: float | None = None
    """The most that the ratio may be."""
    cpu: bool = False
    """CPU-seconds are compared, and not wall time."""
    memory: bool = False
    """The ratio is of the peaks."""


COMPARISONS = (
    Comparison("first load, {large} rows, `merge`", "merge", "baseline", 0.85),
    Comparison("the same with `scd2`", "scd2", "baseline", 1.1),
    Comparison("then a batch of 1 %, `merge`", "merge 1 %", "baseline", 0.12),
    Comparison("then a batch of 1 %, `scd2`", "scd2 1 %", "baseline", 0.15),
    Comparison("erasing one person among {large} rows", "erase one", "first load", 1),
    Comparison("erasing a thousand", "erase a thousand", "erase one", 2),
    Comparison("dlt, on a smaller job", "dlt", "baseline"),
    Comparison("{large} rows on Spark, `merge`", "on Spark", "Spark SQL", 1.5),
    Comparison("{large} rows against {small}", "merge", "small merge", 11),
    Comparison("{large} rows, memory limit 2 GB", "merge in 2 GB", "merge"),
    Comparison("{huge} rows, memory limit 4 GB", "huge", "a tenth of them", 12),
    Comparison("{small} rows in 1,000 files", "1,000 files", "small merge", 1.5),
    Comparison("{small} rows of 100 columns", "100 columns", "small merge", 10),
    Comparison("3 rows of 1,000 columns", "1,000 columns", "125 columns", 8),
    Comparison("Bronze of {small} rows of 3 columns, on disk", "narrow Bronze", "narrow CSV", 1.5),
    Comparison(
        "{small} rows with three rules and a CPF, in CPU-seconds", "rules and a CPF", "no rules", 1.25, cpu=True
    ),
    Comparison("`prata test`, fifty tests, in CPU-seconds", "fifty tests", "one test", 3, cpu=True),
    Comparison("`prata infer`, thirty tables, in CPU-seconds", "thirty tables", "one table", 3, cpu=True),
    Comparison("nothing new in 200 entities", "nothing new", "dbt build", 0.5),
    Comparison("one new tiny file beside {batches} old batches", "beside many", "beside one", 1.3),
    Comparison("the same in CPU-seconds", "beside many", "beside one", 1.3, cpu=True),
    Comparison("{small} rows from PostgreSQL to Bronze", "from PostgreSQL", "dlt from PostgreSQL", 1),
    Comparison("{small} rows served to PostgreSQL", "to PostgreSQL", "dlt to PostgreSQL", 1),
    Comparison("then a change of 1 %", "to PostgreSQL 1 %", "dlt to PostgreSQL", 0.2),
    Comparison("the same against prata's own first time", "to PostgreSQL 1 %", "to PostgreSQL"),
    Comparison("{small} fixed-width records to Bronze", "land fixed", "land csv", 2),
    Comparison("the same with `record_types` and a trailer", "land record_types", "land csv", 2),
    Comparison("{invoices} invoices in a folder", "invoices", "one zip", 3),
    Comparison("the same in CPU-seconds", "invoices", "one zip", 3, cpu=True),
    *(
        Comparison(
            f"memory to land {{small}} records, `{kind}`", f"{kind}, whole", f"{kind}, a quarter", 1.25, memory=True
        )
        for kind in formats.FORMATS
    ),
    Comparison("`prata --help`", "prata --help", "dbt --help", 0.25),
    Comparison("`validate`, 200 entities", "validate", "dbt --help", 1),
)


def print_table(setup: loads.Setup) -> None:
    """Under the table, a line for each figure that is over its limit."""
    watch, over = setup.watch, []
    sizes = {"large": setup.rows, "small": setup.rows // 10, "batches": setup.batches, "invoices": setup.invoices}
    sizes["huge"] = setup.rows * 10
    print("| work | median | peak memory | against | ratio |\n" + "| --- " * 5 + "|")
    for template, name, other, limit, cpu, memory in COMPARISONS:
        work, ratio = template.format_map({key: f"{size:,}" for key, size in sizes.items()}), 0.0
        if name in watch.sizes:
            ours, theirs = watch.sizes[name] / 1e6, watch.sizes[other] / 1e6
            ratio = ours / theirs
            print(f"| {work} | {ours:.1f} MB | | {other}: {theirs:.1f} MB | {ratio:.2f} |")
        elif name in watch.samples and other in watch.samples:
            ours, theirs = watch.median(name, cpu), watch.median(other, cpu)
            ratio = watch.peak(name) / watch.peak(other) if memory else ours / theirs
            peak, against = f"{watch.peak(name):.2f} GB", f"{other}: {theirs:.2f} s, {watch.peak(other):.2f} GB"
            print(f"| {work} | {ours:.2f} s | {peak} | {against} | {ratio:.2f} |")
            if name in MOST_GIGABYTES and watch.peak(name) > MOST_GIGABYTES[name]:
                over.append(f"{work}: the peak is over its limit of {MOST_GIGABYTES[name]} GB.")
        if limit and ratio > limit:
            over.append(f"{work}: the ratio is over its limit of {limit}.")
    print("", *over or ["Every figure is within its limit."], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=GROUPS, default=[name for name in GROUPS if name not in ON_REQUEST]
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the large load; the small ones have a tenth")
    parser.add_argument("--batches", type=int, default=5000, help="the old ones, beside which one new file is loaded")
    parser.add_argument("--invoices", type=int, default=20_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs for the next time")
    options = parser.parse_args()
    compileall.compile_dir(Path(prata.__file__).parent, quiet=1)  # As pip does for all but an editable install.
    with contextlib.nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as folder:
        Path(folder).mkdir(exist_ok=True)
        setup = loads.Setup(Path(folder).resolve(), options.rows, options.batches, options.invoices, Stopwatch())
        for _ in range(options.runs):
            for group in options.only:
                GROUPS[group](setup)
    print_table(setup)
    libraries = ["duckdb", "dbt-core", *(["dlt"] if {"large", "postgres", "serving"} & set(options.only) else [])]
    versions = ", ".join(f"{name} {version(name)}" for name in libraries)
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(f"\n{options.runs} run(s) each; {machine}, {versions}")


main()
