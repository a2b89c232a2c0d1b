"""What breaks on Windows, and can be seen on any system."""

import ast

from support.project import REPOSITORY, ScratchProject

# For each, how many arguments it has once an encoding is given by position.
TEXT_CALLS = {"read_text": 1, "write_text": 2, "open": 3}


def takes_the_systems_encoding(call):
    named = {keyword.arg for keyword in call.keywords}
    name = getattr(call.func, "attr", "")
    if "encoding" in named:
        return False
    if name in ("run", "Popen", "check_output"):
        return bool(named & {"text", "universal_newlines"})
    if ast.unparse(call.func) == "open":
        name, call = "open", ast.Call(call.func, call.args[1:], [])
    if name == "open" and call.args:
        mode = getattr(call.args[0], "value", None)
        return isinstance(mode, str) and set(mode) <= set("rwaxt+")
    return name in TEXT_CALLS and len(call.args) < TEXT_CALLS[name]


def faults(source):
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    # On Windows, `os.kill(pid, 0)` does not ask after a process: it interrupts it.
    return [call.lineno for call in calls if takes_the_systems_encoding(call) or ast.unparse(call.func) == "os.kill"]


def test_no_text_is_read_or_written_in_the_systems_encoding():
    wrong = "p.read_text()\np.write_text(t)\np.open()\nopen(p, 'w')\nsubprocess.run(c, text=True)\nos.kill(1, 0)"
    assert faults(wrong) == [1, 2, 3, 4, 5, 6]
    found = {str(path): faults(path.read_bytes()) for path in REPOSITORY.glob("tooling/**/*.py")}
    assert {path: lines for path, lines in found.items() if lines} == {}


def test_redirected_output_is_utf_8_under_another_code_page(tmp_path):
    project = ScratchProject.init(tmp_path, env={"PYTHONIOENCODING": "cp1252"})
    assert project.command("prata", "query", "--format", "csv", "select 'ação 山田' as a").stdout == "a\nação 山田\n"
    assert "山田" in project.command("prata", "gate", "山田", expect=2).stderr
