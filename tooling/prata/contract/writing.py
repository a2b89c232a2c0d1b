"""From the model back to a contract's keys, and from keys to YAML."""

from dataclasses import replace
from typing import Any

import yaml

from prata.contract.document import MAX_BYTES, Text, read_document
from prata.contract.keys.declaration import written
from prata.contract.model import Column, Entity, Rules, Tags

Keys = dict[str, Any]
_LINE_WIDTH = 100


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        tag, style = self.DEFAULT_SCALAR_TAG, getattr(text, "style", None)
        if style == "":
            tag = self.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
        if any(character in text for character in "\x85\u2028\u2029"):  # Line breaks to YAML, unless escaped.
            style = '"'
        return self.represent_scalar(tag, str(text), style or ("|" if "\n" in text else None))

    def represent_items(self, items: Any) -> yaml.SequenceNode:
        short = all(isinstance(item, str) and "(" not in item for item in items) and len(str(items)) < _LINE_WIDTH
        return self.represent_sequence(self.DEFAULT_SEQUENCE_TAG, items, flow_style=short)


for _text_type in (str, Text):
    _Dumper.add_representer(_text_type, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)
_Dumper.add_multi_representer(list, _Dumper.represent_items)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)


def to_yaml(keys: Keys) -> str:
    if not keys:
        return ""
    return yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=MAX_BYTES)


def present(**keys: Any) -> Keys:
    """Only the keys that say something."""
    return {name: value for name, value in keys.items() if value is not False and value not in (None, "", [], {})}


def entity_keys(entity: Entity) -> Keys:
    """Template 2.0 keys that give this entity under any `config` with its source type."""
    return {
        "name": entity.name,
        **written(entity.source),
        **written(replace(entity, checks=())),
        # These are written even at their default, which may be another where the keys are put.
        **{name: getattr(entity, name) for name in ("locale", "timezone", "load_type")},
        **(_rule_keys(entity.rules, entity.tags) if entity.rules else {}),
        **present(checks=[read_document("", check.text.encode())[0][0] for check in entity.checks]),
    }


def _rule_keys(rules: Rules, tags: Tags) -> Keys:
    order_by = list(map(str, rules.order_by))
    return {"write_strategy": str(rules.strategy), **written(rules)} | present(
        required_columns=[column.name for column in rules.columns if column.required],
        data_types={column.name: str(column.type) for column in rules.columns},
        columns={column.name: keys for column in rules.columns if (keys := _column_keys(column, tags))},
        deduplication=present(keys=list(rules.keys) if rules.keys != rules.primary_key else [], order_by=order_by),
    )


def _column_keys(column: Column, inherited: Tags) -> Keys:
    own = {name: value for name, value in column.tags.items() if inherited.get(name) != value}
    return written(replace(column, tags=own))
