"""The Spark session of a target. dbt-spark finds the same one, so a command starts Spark once."""

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from prata.project import Project
from prata.support.errors import RetryableError, UsageError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

JARS_SETTING = "PRATA_SPARK_JARS"
_METASTORE = "spark.hadoop.javax.jdo.option.ConnectionURL"
_started_for: list[tuple[Path, Mapping[str, str]]] = []


def spark_session(project: Project) -> "SparkSession":
    """It lasts as long as the process, or until another project or target needs one."""
    settings = {name: str(value) for name, value in (project.connection.get("server_side_parameters") or {}).items()}
    if _started_for != [(project.root, settings)]:
        _check_requirements(project, settings)
        stop_spark()
        _wait_for_metastore(project, settings.get(_METASTORE, ""))
        project.progress("starting Spark")
        _start(project.root, settings)
        _started_for.append((project.root, settings))
    from pyspark.sql import SparkSession

    return SparkSession.builder.getOrCreate()


def stop_spark() -> None:
    """Ends the JVM too, since its folder, its class path and its hold on a local metastore cannot change."""
    if not _started_for:
        return
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    _started_for.clear()
    SparkSession.builder.getOrCreate().stop()
    if gateway := SparkContext._gateway:
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()
        SparkContext._gateway = SparkContext._jvm = None


def _check_requirements(project: Project, settings: Mapping[str, str]) -> None:
    if project.connection.get("method") != "session":
        raise UsageError(f"profiles.yml: prata's commands need `method: session` in target `{project.target}`.")
    if not (find_spec("pyspark") and find_spec("dbt.adapters.spark")):
        raise UsageError(f"Target `{project.target}` needs Spark. Install prata with its extra: `prata[spark]`.")
    if not shutil.which(Path(home, "bin", "java") if (home := os.environ.get("JAVA_HOME")) else "java"):
        raise UsageError("Spark needs Java 17. Install it, and put `java` on the PATH or set JAVA_HOME.")
    for jar in filter(None, os.environ.get(JARS_SETTING, "").replace(",", os.pathsep).split(os.pathsep)):
        if not (project.root / jar.removesuffix("*")).exists():
            raise UsageError(f"{JARS_SETTING} lists {jar}, which is not there.")
    if settings.get("spark.master", "").startswith("local-cluster"):  # Its executors look for Spark by these.
        from pyspark.find_spark_home import _find_spark_home

        os.environ.setdefault("SPARK_HOME", _find_spark_home())  # type: ignore[no-untyped-call]
        os.environ.setdefault("SPARK_SCALA_VERSION", "2.12")


def _wait_for_metastore(project: Project, url: str) -> None:
    """A metastore in Derby's files is open to one process at a time."""
    if not url.startswith("jdbc:derby:"):
        return
    lock = project.root / url.removeprefix("jdbc:derby:").partition(";")[0] / "dbex.lck"
    deadline = time.monotonic() + project.lock_timeout
    if _is_locked(lock):
        project.progress("waiting for another program to let go of Spark's metastore")
    while _is_locked(lock):
        if time.monotonic() >= deadline:
            raise RetryableError(f"{lock.parent} is held by another Spark. End it, or raise --lock-timeout.")
        time.sleep(0.5)


def _is_locked(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("r+b") as file:
        try:
            if sys.platform == "win32":
                import msvcrt

                for mode in (msvcrt.LK_NBLCK, msvcrt.LK_UNLCK):
                    msvcrt.locking(file.fileno(), mode, 1)
            else:
                import fcntl

                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return sys.platform == "win32" or isinstance(error, BlockingIOError)
    return False


def _start(root: Path, settings: Mapping[str, str]) -> None:
    from pyspark.sql import SparkSession

    log = root / "logs" / "spark.log"
    log.parent.mkdir(exist_ok=True)
    try:
        with contextlib.chdir(root), _output_to(log):
            SparkSession.builder.config(map=dict(settings)).getOrCreate()
    except Exception:  # PySpark only says that the JVM is gone.
        if "unresolved dependency" in log.read_text(encoding="utf-8", errors="replace"):
            raise UsageError(
                f"Spark cannot get {settings.get('spark.jars.packages')} from Maven. Fetch its jar some other way, and"
                f" set {JARS_SETTING} to the file's path."
            ) from None
        raise UsageError(f"Spark did not start. {log} says why; its settings are in profiles.yml.") from None


@contextlib.contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """The JVM keeps the streams that it is born with, and what it prints would mix with a command's JSON."""
    sys.stdout.flush()
    sys.stderr.flush()
    kept = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with log.open("wb") as file:
            for stream in kept:
                os.dup2(file.fileno(), stream)
        yield
    finally:
        for stream, original in kept.items():
            os.dup2(original, stream)
            os.close(original)
