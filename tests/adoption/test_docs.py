"""The manual is true: the tutorial runs, and links lead somewhere."""

import os
import re
import subprocess

import pytest

from prata import api
from prata.cli.main import prata
from support.project import PROGRAMS, REPOSITORY

PAGES = sorted([*REPOSITORY.glob("README*.md"), *REPOSITORY.glob("docs/*.md")])
END_OF_STEP = "-- end of step --"


@pytest.mark.slow
def test_the_tutorial_gives_the_output_that_it_shows(tmp_path):
    page = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    steps = re.findall(r"```sh\n(.*?)```\s*(?:```text\n(.*?)```)?", page, re.DOTALL)
    script = "".join(f"{commands}echo '{END_OF_STEP}'\n" for commands, _ in steps)
    env = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for (_, shown), output in zip(steps, done.stdout.split(END_OF_STEP)[:-1], strict=True):
        for line in shown.splitlines():
            assert line in output
    assert (tmp_path / "loja/report.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_command_is_in_the_reference():
    reference = (REPOSITORY / "docs/commands.md").read_text(encoding="utf-8")
    assert [name for name in prata.commands if f"| `{name}" not in reference] == []


def test_every_name_of_the_api_is_in_its_page():
    page = (REPOSITORY / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in api.__all__ if not re.search(rf"(`|api\.){name}\b", page)] == []
