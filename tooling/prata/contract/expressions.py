"""The SQL of an entity: its `rules`, its `delete_when` and each `transform`."""

from collections.abc import Callable

from prata.contract.keys.business_rule import BusinessRule
from prata.contract.keys.declaration import read_keys
from prata.contract.relations import Candidate


def check_expressions(candidate: Candidate, is_on_duckdb: Callable[[], bool]) -> None:
    """Only for an entity that is otherwise sound, whose columns are known."""
    rules, fields, findings = candidate.entity.rules, candidate.fields, candidate.findings
    if rules is None or findings.has_errors:
        return
    described = fields.section("columns")
    transforms = [described.section(column.name)["transform"] for column in rules.columns if column.transform]
    if not (transforms or rules.delete_when or rules.business_rules):
        return
    from prata.contract import binding

    for transform in transforms:
        binding.bind_transform(transform, findings, is_on_duckdb)
    if rules.delete_when:
        binding.bind_delete_when(fields["delete_when"], rules, findings, is_on_duckdb)
    names = set()
    for item in filter(None, fields.get("rules") or ()):
        rule = read_keys(BusinessRule, item, findings)
        if rule.name.lower() in names:
            findings.error(item.at("name"), f"two rules are named `{rule.name}`. Rename one.")
        names.add(rule.name.lower())
        binding.bind_rule(rule, item["expect"], rules, findings)
