"""A contract's `rules`, as ODCS quality rules for the engine `prata`. The standard's SQL rules are whole queries."""

from prata.contract.model import BusinessRule
from prata.contract.writing import Keys, present
from prata.odcs.elements import Element

ENGINE = "prata"


def export_rule(rule: BusinessRule) -> Keys:
    implementation = {"expect": rule.expect, "on_fail": rule.on_fail}
    return present(
        name=rule.name, description=rule.message, type="custom", engine=ENGINE, implementation=implementation
    )


def read_business_rules(table: Element) -> list[Keys]:
    rules = []
    for rule in table.parts("quality"):
        if rule.peek("type") == "custom" and rule.peek("engine") == ENGINE:
            rule.carry("type", "engine")
            implementation = rule.part("implementation")
            expect, on_fail = implementation.text("expect"), implementation.text("on_fail")
            on_fail = None if on_fail == "quarantine" else on_fail
            rules.append(
                present(name=rule.text("name"), expect=expect, on_fail=on_fail, message=rule.text("description"))
            )
    return rules
