"""An editor and `validate` agree on a contract's shape."""

import copy
import json

import jsonschema
import pytest
import yaml

from prata.contract import schemas
from prata.contract.document import read_document
from prata.contract.schemas import CONTRACT_FILE, FLAT_FILE, schema_files
from prata.contract.structure import check_structure
from support.contract_texts import EVERY_KEY, HEAD, RELATIONAL, with_keys

EDITORS = {name: jsonschema.Draft7Validator(json.loads(schema_files()[name])) for name in (CONTRACT_FILE, FLAT_FILE)}
REPLACEMENTS = ["texto", "", None, -1, 2.5, ["a"], [], [["a"]], {"a": "b"}, {}]


def yamale_accepts(document, schema):
    return not check_structure(read_document("", json.dumps(document).encode())[0], schema)


def mutations(document, holder):
    """The document with each value in turn replaced or removed, and each map given an unknown key."""
    if isinstance(holder, dict):
        holder["desconhecida"] = "x"
        yield document
        del holder["desconhecida"]
        for key, value in list(holder.items()):
            del holder[key]
            yield document
            for holder[key] in copy.deepcopy(REPLACEMENTS):
                yield document
            holder[key] = value
    for value in list(holder.values()) if isinstance(holder, dict) else holder if isinstance(holder, list) else ():
        yield from mutations(document, value)


def as_json(text):
    return json.loads(json.dumps(yaml.safe_load(text), default=str).replace(", null]", "]"))


def test_the_schemas_are_valid():
    for editor in EDITORS.values():
        editor.check_schema(editor.schema)


@pytest.mark.parametrize(("text", "version"), [(RELATIONAL, "2.0"), (HEAD.replace("2.0", "1.0"), "1.0")])
def test_agreement_on_contracts(text, version):
    document = as_json(text)
    assert EDITORS[CONTRACT_FILE].is_valid(document)
    for mutant in mutations(document, document):
        assert EDITORS[CONTRACT_FILE].is_valid(mutant) == yamale_accepts(mutant, schemas.template_schema(version))


def test_agreement_on_every_technical_key():
    keys, verdicts = as_json(EVERY_KEY)["entities"][0], set()
    for key in keys.keys() - {"name", "path"}:
        document = {key: keys[key]}
        assert EDITORS[FLAT_FILE].is_valid(document)
        for mutant in mutations(document, document):
            verdicts.add(verdict := EDITORS[FLAT_FILE].is_valid(mutant))
            assert verdict == yamale_accepts(mutant, schemas.flat_file_schema()), mutant
    assert verdicts == {True, False}


@pytest.mark.parametrize(("version", "is_valid"), [("1.0", False), ('"1.0"', False), ("2.0", True)])
def test_the_template_decides_which_keys_an_entity_has(version, is_valid):
    assert EDITORS[CONTRACT_FILE].is_valid(as_json(with_keys("serve: true").replace('"2.0"', version))) is is_valid
