"""From the model back to a contract's keys, and from keys to YAML."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

import yaml

from prata.contract.document import MAX_BYTES, Text, read_document
from prata.contract.durations import format_duration
from prata.contract.model import Column, Entity, FileSource, Rules, Tags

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
    freshness = entity.freshness
    return {
        "name": entity.name,
        **_source_keys(entity),
        **present(description=entity.description, tags=dict(entity.tags)),
        "locale": entity.locale,
        "timezone": entity.timezone,
        "load_type": entity.load_type,
        **(_rule_keys(entity.rules, entity.tags) if entity.rules else {}),
        **present(
            freshness=freshness and present(column=freshness.column, max_age=format_duration(freshness.max_age)),
            checks=[read_document("", check.text.encode())[0][0] for check in entity.checks],
            serve=entity.serve,
        ),
    }


def _source_keys(entity: Entity) -> Keys:
    source = entity.source
    if isinstance(source, FileSource):
        return present(path=source.path, file=present(**asdict(source.settings)))
    lookback = source.cursor_lookback
    return present(
        query=source.query,
        cursor_column=source.cursor_column,
        cursor_lookback=format_duration(lookback) if isinstance(lookback, timedelta) else lookback,
    )


def _rule_keys(rules: Rules, tags: Tags) -> Keys:
    order_by = list(map(str, rules.order_by))
    defaults = Rules(())
    policies = ("on_invalid_record", "on_schema_drift", "max_reject_percent", "min_quality_score")
    nulls: Keys = {} if rules.evolved_null_values is None else {"null_values": list(rules.evolved_null_values)}
    return nulls | present(
        write_strategy=rules.strategy.value,
        primary_key=list(rules.primary_key),
        required_columns=[column.name for column in rules.columns if column.required],
        data_types={column.name: str(column.type) for column in rules.columns},
        columns={column.name: keys for column in rules.columns if (keys := _column_keys(column, tags))},
        deduplication=present(keys=list(rules.keys) if rules.keys != rules.primary_key else [], order_by=order_by),
        ignore_columns=list(rules.ignore_columns),
        partition_by=list(rules.partition_by),
        track_columns=list(rules.track_columns or ()),
        delete_when=rules.delete_when,
        **{key: getattr(rules, key) for key in policies if getattr(rules, key) != getattr(defaults, key)},
    )


def _column_keys(column: Column, inherited: Tags) -> Keys:
    keys = present(
        source=list(column.source),
        description=column.description,
        tags={name: value for name, value in column.tags.items() if inherited.get(name) != value},
        case=column.case,
        format=list(column.formats),
        round=column.round,
        valid_values=list(column.valid_values or ()),
        pattern=column.pattern,
        min=column.min,
        max=column.max,
        transform=column.transform,
        may_be_absent=column.may_be_absent,
        references=column.references,
    )
    return keys if column.null_values is None else keys | {"null_values": list(column.null_values)}
