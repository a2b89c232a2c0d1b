"""Real database servers on 127.0.0.1, each in a temporary folder. Debian's packages: postgresql, mariadb-server."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import sqlalchemy as sa

PASSWORD = "s3cr@t/p%ss"
_ACCOUNT = f"""create database erp character set utf8mb4;
create user erp@'127.0.0.1' identified by '{PASSWORD}';
grant all on *.* to erp@'127.0.0.1' with grant option;
"""


@dataclass(frozen=True)
class Database:
    url: sa.URL

    def run(self, *statements):
        """The rows of the last statement."""
        engine = sa.create_engine(self.url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
        with engine.connect().execution_options(no_parameters=True) as connection:
            for statement in statements:
                result = connection.exec_driver_sql(statement)
            return result.fetchall() if result.returns_rows else None

    @property
    def plain_url(self):
        """As people write it, with no driver."""
        return self.url.set(drivername=self.url.get_backend_name()).render_as_string(hide_password=False)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is not installed: apt-get install postgresql mariadb-server"
    return found


@contextmanager
def _folder():
    """The folder, and how to run a server in it. Neither server runs as root."""
    with tempfile.TemporaryDirectory(prefix="prata-db-") as name:
        options = {"cwd": name, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            shutil.chown(name, "nobody")
            options["user"] = "nobody"
        yield Path(name), options


@contextmanager
def _serving(command, options, database, stop_signal):
    with subprocess.Popen(command, **options) as server:
        try:
            deadline = time.monotonic() + 120
            while True:
                try:
                    database.run("select 1")
                    break
                except sa.exc.OperationalError:
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise
                    time.sleep(0.2)
            yield
        finally:
            server.send_signal(stop_signal)


@contextmanager
def postgresql():
    with _folder() as (folder, options):
        port = free_port()
        (folder / "password").write_text(PASSWORD)
        setup = [
            "-D",
            "data",
            "-U",
            "erp",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--locale=C",
            "-N",
        ]
        subprocess.run([_program("initdb"), *setup], check=True, **options)
        command = [_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        command += ["-c", "timezone=America/Sao_Paulo", "-c", "datestyle=SQL, DMY"]
        database = Database(sa.URL.create("postgresql+psycopg", "erp", PASSWORD, "127.0.0.1", port, "postgres"))
        with _serving(command, options, database, signal.SIGQUIT):
            yield database


@contextmanager
def mariadb():
    with _folder() as (folder, options):
        port = free_port()
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        subprocess.run([_program("mariadb-install-db"), *common, "--skip-test-db"], check=True, **options)
        (folder / "start.sql").write_text(_ACCOUNT)
        command = [_program("mariadbd"), *common, "--bind-address=127.0.0.1", f"--port={port}", "--skip-name-resolve"]
        command += [f"--socket={folder}/socket", f"--init-file={folder}/start.sql", "--default-time-zone=-03:00"]
        command += ["--lc-messages=pt_BR"]
        database = Database(sa.URL.create("mariadb+pymysql", "erp", PASSWORD, "127.0.0.1", port, "erp"))
        with _serving(command, options, database, signal.SIGKILL):
            yield database


@contextmanager
def mysql():
    """PRATA_TEST_MYSQLD names the program, as conda-forge's mysql-server installs it. It speaks Portuguese."""
    with _folder() as (folder, options):
        port = free_port()
        common = [os.environ["PRATA_TEST_MYSQLD"], "--no-defaults", f"--datadir={folder}/data"]
        subprocess.run([*common, "--initialize-insecure"], check=True, **options)
        (folder / "start.sql").write_text(_ACCOUNT)
        command = [*common, "--bind-address=127.0.0.1", f"--port={port}", "--skip-name-resolve", "--mysqlx=off"]
        command += [f"--socket={folder}/socket", f"--init-file={folder}/start.sql", "--default-time-zone=-03:00"]
        database = Database(sa.URL.create("mysql+pymysql", "erp", PASSWORD, "127.0.0.1", port, "erp"))
        with _serving([*command, "--lc-messages=pt_BR"], options, database, signal.SIGKILL):
            yield database


def on(*names):
    """Runs a test on each of these as the fixture `database`."""
    if "mariadb" in names and "PRATA_TEST_MYSQLD" in os.environ:
        names = (*names, "mysql")
    cases = [pytest.param(name, marks=[] if name == "sqlite" else [pytest.mark.slow]) for name in names]
    return pytest.mark.parametrize("database", cases, indirect=True)
