"""The keys of `config`. Each is read by hand, as it passes on to the entities."""

from collections.abc import Mapping

from prata.contract.keys.declaration import Key
from prata.contract.keys.shapes import FREE_MAP, choice, map_of, text

SETTINGS_FILE = "prata.yml"
"""Has the defaults of `locale` and `timezone`."""
VERSIONS = ("1.0", "2.0")
LATEST = VERSIONS[-1]
OWNER_TAG = "governance.data_owner"
CLASSIFICATION_TAG = "security.classification"
Tags = Mapping[str, str]

# The shape and the words of keys that stand in several places.
LOCALE = text(), "Settles values with two readings, such as 1.234 and 10/07/2026. Like pt_BR; null unsets it."
TIMEZONE = text(), "The IANA time zone of timestamps. Values with an offset are converted to it."
TAGS = map_of(text()), "Pass from config to entity to column, the nearer one winning."
DESCRIPTION = text(str.strip), "Shown in dbt's docs and in the report."


def is_pii(tags: Tags) -> bool:
    return tags.get(CLASSIFICATION_TAG, "").strip().upper() == "PII"


def config_keys(version: str) -> dict[str, Key]:
    templates = "1.0 has only name, path, query and tags on an entity; 2.0 adds the technical keys."
    types = "file: entities give a path. relational: entities give a query."
    system = "A free map. A relational source gives url, as in url: ${ERP_URL}. Never a password."
    return {
        "template_version": Key(choice(version), templates, required=True),
        "source_type": Key(choice("file", "relational"), types, required=True),
        "source_system": Key(FREE_MAP, system, required=True),
        "locale": Key(*LOCALE),
        "timezone": Key(*TIMEZONE),
        "tags": Key(*TAGS),
    }
