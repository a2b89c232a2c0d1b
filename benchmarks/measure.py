"""Times whole commands, and keeps their CPU time and peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(sys.executable).parent
_TIMER = Path(__file__).with_name("timer.py")
_QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """Peak resident memory."""


def call(*command: object, cwd: Path, env: Mapping[str, str] | None = None) -> tuple[str, Cost]:
    """Its output, and what it cost."""
    argv = [str(PROGRAMS / str(command[0])), *map(str, command[1:])]
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = [sys.executable, "-S", str(_TIMER), figures.name, *argv]
        environment = {**os.environ, **_QUIET, **(env or {})}
        done = subprocess.run(timed, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(argv)} exited {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout, Cost(*map(float, figures.read().split()))


class Stopwatch:
    def __init__(self) -> None:
        self.samples: dict[str, list[Cost]] = defaultdict(list)
        self.sizes: dict[str, int] = {}
        """Bytes on disk."""

    def time(self, name: str, *command: object, cwd: Path, env: Mapping[str, str] | None = None) -> str:
        os.sync()  # What an earlier command left unwritten is not this one's cost.
        output, cost = call(*command, cwd=cwd, env=env)
        self.samples[name].append(cost)
        print(
            f"{name}: {cost.seconds:.2f} s, {cost.cpu_seconds:.2f} CPU-s, {cost.gigabytes:.2f} GB",
            file=sys.stderr,
            flush=True,
        )
        return output

    def median(self, name: str, cpu: bool = False) -> float:
        return statistics.median(cost.cpu_seconds if cpu else cost.seconds for cost in self.samples[name])

    def peak(self, name: str) -> float:
        return max(cost.gigabytes for cost in self.samples[name])


def agree(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"{what}: the results differ.\n  found    {found}\n  expected {expected}")
