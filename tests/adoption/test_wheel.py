"""The wheel, in a clean environment outside the checkout."""

import os
import subprocess
import sys

import pytest

from support.project import REPOSITORY

pytestmark = pytest.mark.slow


def test_the_wheel_runs_the_example(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "venv", "clean")
    pip, prata, soda = (tmp_path / "clean/bin" / name for name in ("pip", "prata", "soda"))
    run(pip, "wheel", "--no-deps", REPOSITORY)
    (wheel,) = tmp_path.glob("prata-*.whl")
    run(pip, "install", "--no-compile", "--constraint", REPOSITORY / "requirements.lock", wheel)
    run(pip, "check")

    assert run(prata, "--version") == f"prata {wheel.name.split('-')[1]}\n"
    assert list(tmp_path.glob("clean/lib/*/site-packages/prata-*.dist-info/licenses/LICENSE"))
    run(prata, "init", ".", "--example", "--locale", "pt_BR")
    assert run(prata, "run").count("\nok ") == 4
    run(prata, "report")
    assert "vendas.pedidos" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Abrir todas" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert list(tmp_path.glob("clean/lib/*/site-packages/prata/catalogs/es.po"))
    assert "PASSED" in run(soda, "scan", "-V", "-d", "lago", "-c", "configuration.yml", "checks/marts")
