"""The conditions on an entity of change events: `partial_updates`, and `file.format: debezium`."""

import re

from prata.contract.document import Fields
from prata.contract.findings import Findings
from prata.contract.literals import sql_words
from prata.contract.model import Rules, Strategy


def check_events(entity: Fields, rules: Rules, findings: Findings) -> None:
    if rules.partial_updates:
        _check_partial_updates(entity, rules, findings)
    file = entity.section("file")
    if file.get("format") != "debezium" or rules.strategy not in (Strategy.MERGE, Strategy.SCD2):
        return
    if not rules.delete_when:
        fix = "Declare `cdc_op`, and write `delete_when: cdc_op = 'd'`."
        findings.warn(file.at("format"), f"a delete event is taken for a row, so deleted keys stay. {fix}")
    first = next((item.column for item in rules.order_by if not item.column.startswith("_")), None)
    if first and rules.delete_when and "cdc_at" not in rules.column(first).reduced_headers:
        fix = "Order by [cdc_at desc, _metadata_row_number desc]."
        message = f"a delete event has the old `{first}` or none, so it may lose to the row that it deletes. {fix}"
        findings.warn(entity.at("deduplication"), message)


def _check_partial_updates(entity: Fields, rules: Rules, findings: Findings) -> None:
    place = entity.at("partial_updates")
    if rules.strategy not in (Strategy.MERGE, Strategy.SCD2):
        findings.error(place, "`partial_updates` is for `merge` and `scd2`. Remove it, or set one of them and a key.")
    if entity.get("load_type") == "full":
        findings.error(place, "a snapshot has whole rows, so `load_type: full` takes no `partial_updates`. Remove one.")
    own = {*rules.primary_key, *rules.keys, *(item.column for item in rules.order_by)}
    for name in entity.texts("required_columns"):
        if name not in own:
            message = (
                f"under `partial_updates` an event may leave `{name}` out: only the key and the order can be required."
            )
            findings.error(name.place, f"{message} Take it out, and add the check `missing_count({name}) = 0`.")
    _check_rules_on_parts(entity, rules, own, findings)


def _check_rules_on_parts(entity: Fields, rules: Rules, own: set[str], findings: Findings) -> None:
    """A row may break a rule that each of its events meets, or lose its warning. A check on its columns sees that."""
    checks = [set(re.findall(r"\w+", str(check).lower())) for check in entity.get("checks") or ()]
    for rule in rules.business_rules:
        read = [column.name for column in rules.columns if column.name.lower() in sql_words(rule.expect)]
        inherited = next((name for name in read if name not in own), None)
        is_exposed = rule.on_fail == "warn" or (rule.on_fail == "quarantine" and len(read) > 1)
        if inherited and is_exposed and not any(words.issuperset(map(str.lower, read)) for words in checks):
            findings.warn(
                entity.at("rules"),
                f"the rule `{rule.name}` sees an event as it came, so a row that inherits `{inherited}` may break it"
                " unnoticed. Add a `failed rows` check, with the rule's opposite as its `fail condition`.",
            )
