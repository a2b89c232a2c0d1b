"""Times whole commands, and keeps their peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

PROGRAMS = Path(sys.executable).parent
_QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}


def call(*command: object, cwd: Path, env: Mapping[str, str] | None = None) -> tuple[str, float, float]:
    """Its output, its seconds and its peak resident memory in GB."""
    argv = [str(PROGRAMS / str(command[0])), *map(str, command[1:])]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            argv, cwd=cwd, env={**os.environ, **_QUIET, **(env or {})}, stdout=out, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(
                f"{' '.join(argv)} exited {process.returncode}:\n{out.read()[-2000:]}{errors.read()[-2000:]}"
            )
        return out.read(), seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


class Stopwatch:
    def __init__(self) -> None:
        self.samples: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def time(self, name: str, *command: object, cwd: Path, env: Mapping[str, str] | None = None) -> str:
        os.sync()  # What an earlier command left unwritten is not this one's cost.
        output, seconds, memory = call(*command, cwd=cwd, env=env)
        self.samples[name].append((seconds, memory))
        print(f"{name}: {seconds:.2f} s, {memory:.2f} GB", file=sys.stderr, flush=True)
        return output

    def median(self, name: str) -> float:
        return statistics.median(seconds for seconds, _ in self.samples[name])

    def peak(self, name: str) -> float:
        return max(memory for _, memory in self.samples[name])


def agree(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"{what}: the results differ.\n  found    {found}\n  expected {expected}")
