"""From an entity's keys, wherever they were written, to the resolved `Entity`."""

from dataclasses import asdict, dataclass

from prata.contract.columns import read_tags
from prata.contract.document import Fields, as_list_entry, as_plain
from prata.contract.erasure import check_erasure
from prata.contract.expectations import check_tests
from prata.contract.findings import Findings
from prata.contract.identity import Identity
from prata.contract.keys.declaration import read_keys
from prata.contract.keys.entity import ASSERTIONS
from prata.contract.locales import check_locale, check_timezone
from prata.contract.masks import check_masks
from prata.contract.model import Check, Entity, Tags
from prata.contract.naming import snake_case
from prata.contract.rules import METADATA_TIMES, check_column_exists, read_rules
from prata.contract.sources import read_source

MAX_NAME_LENGTH = 120


@dataclass(frozen=True)
class Inherited:
    """What passes from the project to `config`, and from there to an entity."""

    locale: str | None
    timezone: str
    tags: Tags

    def under(self, fields: Fields, findings: Findings) -> "Inherited":
        return Inherited(
            # `locale: null` unsets it, and leaves the decision to the data.
            findings.parse(fields["locale"], check_locale) if "locale" in fields else self.locale,
            findings.parse(fields.get("timezone"), check_timezone) or self.timezone,
            read_tags(fields, self.tags),
        )


def merge_flat_file(entity: Fields, flat: Fields, identity: Identity, findings: Findings) -> None:
    name = snake_case(entity.get("name") or "")
    for key, truths in (("domain", (identity.domain, identity.schema)), ("entity", (name,))):
        if flat.get(key) is not None and snake_case(flat[key]) not in truths:
            message = (
                f"`{key}` says `{flat[key]}`, but the file's place says `{truths[0]}`. Correct it, or move the file."
            )
            findings.error(flat.at(key), message)
    entity.broken |= flat.broken
    for key, value in flat.items():
        if key in ASSERTIONS:
            continue
        if entity.get(key) is None:
            entity.put(key, value, flat.at(key))
        elif key == "tags":
            entity[key].update(value or {})
        elif value is not None:
            findings.error(flat.at(key), f"`{key}` is also set at {entity.at(key)}. Keep one.")


def read_entity(fields: Fields, config: Fields, identity: Identity, outer: Inherited, findings: Findings) -> Entity:
    name = snake_case(fields.get("name") or "")
    if fields.get("name") and not 0 < len(name) <= MAX_NAME_LENGTH:
        findings.error(fields.at("name"), f"an entity's name has 1 to {MAX_NAME_LENGTH} letters or digits. Rename it.")
    inherited = outer.under(fields, findings)
    entity = read_keys(
        Entity,
        fields,
        findings,
        **asdict(identity),
        **vars(inherited),
        name=name,
        place=fields.at("name"),
        source=read_source(config, fields, findings),
        rules=read_rules(fields, inherited.tags, findings),
        checks=tuple(Check(as_list_entry(item), item.place) for item in fields.get("checks") or () if item is not None),
        source_details=as_plain(config.section("source_system")),
    )
    _check_freshness(entity, fields, findings)
    check_erasure(entity, fields, findings)
    check_masks(entity, fields, findings)
    check_tests(entity, fields, findings)
    return entity


def _check_freshness(entity: Entity, fields: Fields, findings: Findings) -> None:
    freshness = fields.section("freshness")
    if entity.freshness and not entity.freshness.max_age:
        findings.error(freshness.at("max_age"), "no data is younger than a `max_age` of zero. Write one like 24h.")
    if entity.rules and (name := freshness.get("column")) is not None and name not in METADATA_TIMES:
        kinds = {column.name: column.type.kind for column in entity.columns}
        exists = check_column_exists(name, kinds, fields, findings)
        if exists and kinds[name] not in ("date", "timestamp") and "data_types" not in fields.broken:
            message = f"freshness needs a date or a timestamp, and `{name}` is of type {kinds[name]}."
            findings.error(name.place, f"{message} Name another column.")
