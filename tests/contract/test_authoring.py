"""Adding an entity keeps the rest of the contract as it was typed."""

import pytest

from prata.contract.authoring import NewEntity, add_entities
from prata.contract.load import load_contracts
from prata.project import Project
from prata.support.errors import UsageError
from support.contract_texts import HEAD, MAIN, RELATIONAL

NEW = NewEntity({"name": "u", "path": "*.csv"}, "# Nota.\nprimary_key: [id]\n")
ENTITIES_FIRST = "entities:\n# Um.\n- name: t\n  path: x\n" + HEAD[: HEAD.index("entities")]


def add_to(root, content, entity=NEW):
    (root / "contracts").mkdir()
    (root / MAIN).write_bytes(content.encode())
    return add_entities(Project(root), "fin_erp", {"source_type": "file"}, [entity])


@pytest.mark.parametrize(
    "old", [HEAD, HEAD.rstrip(), "\ufeff" + HEAD.replace("\n", "\r\n"), HEAD.replace("2.0", "1.0"), ENTITIES_FIRST]
)
def test_an_entity_is_added(tmp_path, old):
    add_to(tmp_path, old).write(tmp_path)
    contracts = load_contracts(tmp_path)
    assert not contracts.problems
    assert [(entity.name, entity.rules and entity.rules.keys) for entity in contracts.entities] == [
        ("t", None),
        ("u", ("id",)),
    ]
    kept = iter((tmp_path / MAIN).read_bytes().decode().split("\n"))
    assert all(line in kept for line in old.split("\n"))


@pytest.mark.parametrize(
    ("old", "says"),
    [
        (HEAD.replace("name: t", "name: U"), "already has `fin.u`"),
        (RELATIONAL, "not of `source_type: file`"),
        (HEAD + "    serve: talvez\n", "Mend"),
        (HEAD[: HEAD.index("entities")] + "entities: [{name: t, path: x}]\n", "a `- ` line for each"),
    ],
)
def test_what_cannot_be_added(tmp_path, old, says):
    with pytest.raises(UsageError, match=says):
        add_to(tmp_path, old)
