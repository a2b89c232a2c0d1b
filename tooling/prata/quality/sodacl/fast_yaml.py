"""Reads plain YAML into the objects that Soda's parser wants, several times quicker than its own loader."""

import functools
import re
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ANCHOR_TAG_OR_DIRECTIVE = re.compile(r"(?:^|[\s\[{,])(?:&\S|![^=\s]|<<)|^%", re.MULTILINE)
_SURELY_TEXT = re.compile(r"(?!(?:true|false|null)$)[^\W\d_]", re.IGNORECASE)


def load_plain(text: str) -> Any:
    """None for anything unusual or wrong: Soda's loader then reads it, or says what is wrong."""
    if _ANCHOR_TAG_OR_DIRECTIVE.search(text):
        return None
    try:
        node = yaml.compose(text, Loader=_LOADER)
        return _build(node) if isinstance(node, yaml.MappingNode) else None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        return None


def _build(node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style or _SURELY_TEXT.match(node.value) else _plain_scalar(node.value)
    if isinstance(node, yaml.SequenceNode):
        items = CommentedSeq(map(_build, node.value))
        for index, item in enumerate(node.value):
            items.lc.add_idx_line_col(index, _position(item))
        return items
    mapping = CommentedMap()
    for key_node, value in node.value:
        key = _build(key_node)
        if key in mapping:
            raise ValueError("a key stands twice")
        mapping[key] = _build(value)
        mapping.lc.add_kv_line_col(key, _position(key_node) + _position(value))
    return mapping


def _position(node: yaml.Node) -> list[int]:
    return [node.start_mark.line, node.start_mark.column]


@functools.cache
def _plain_scalar(text: str) -> Any:
    """Soda reads YAML 1.2, where `NO` is text and `010` is ten."""
    return YAML().load(f"- {text}")[0] if "\n" not in text else text
