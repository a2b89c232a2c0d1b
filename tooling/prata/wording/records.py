"""Why a record is in quarantine, and what would let it in."""

from dataclasses import dataclass

from prata.contract.literals import error_texts, sql_words
from prata.contract.model import Column, Entity, FileSource, Rules
from prata.support.language import composed, phrase
from prata.wording.accepted import accepted, described, identifier_names, unmistakable
from prata.wording.lists import all_of

DEBEZIUM_PLACEHOLDER = "__debezium_unavailable_value"


@dataclass(frozen=True)
class Fault:
    problem: str
    """A sentence."""
    accepted: str
    """Follows "Accepted:", and has no full stop."""
    columns: tuple[str, ...] = ()
    """The cells to look at."""


def explain_fault(entity: Entity, reason: str, name: str | None, stored: str, lacks_value: bool = False) -> Fault:
    """`name` is the error's column or rule, and `stored` its message. `lacks_value` is for a placeholder."""
    assert entity.rules
    rules = entity.rules
    if reason == "malformed_record":
        return Fault(
            phrase("The line does not fit the header: it has too many or too few fields, or is not a record."),
            phrase("each value in its own column, or a request to discard a line that is not a record"),
            tuple(column.name for column in rules.columns),
        )
    if reason == "unresolvable_duplicate":
        key = rules.keys or rules.primary_key
        return Fault(
            phrase("Another record of this delivery has the same {key} and other content.", key=all_of(key)),
            phrase("one record for each {key}: correct this one, or ask to have one discarded", key=all_of(key)),
            key,
        )
    if reason == "broken_rule":
        return _of_rule(rules, name or "", stored)
    if reason == "transformation_error" and name is None:
        read = _read_by(rules, rules.delete_when or "")
        undecided = phrase("It cannot be told whether this record stands for a deletion.")
        return Fault(undecided, phrase("{columns} as the source usually sends it", columns=all_of(read)), read)
    if column := next((each for each in rules.columns if each.name == name), None):
        is_placeholder = reason == "invalid_value" and (lacks_value or _can_only_lack_value(entity, column))
        problem = (
            phrase("The source database did not send the value of {column}.", column=name)
            if is_placeholder
            else _problem(column, reason, stored)
        )
        return Fault(problem, described(column, _accepted(entity, column, reason)), (column.name,))
    return _outdated(name or reason)


def _outdated(name: str) -> Fault:
    return Fault(
        phrase("The record was refused for {name}, under rules that have changed since.", name=name),
        phrase("no change until the next load has judged it again"),
    )


def _read_by(rules: Rules, sql: str) -> tuple[str, ...]:
    words = sql_words(sql)
    return tuple(column.name for column in rules.columns if column.name.lower() in words)


def _of_rule(rules: Rules, name: str, stored: str) -> Fault:
    rule = next((each for each in rules.business_rules if each.name == name), None)
    if rule is None:
        return _outdated(name)
    problem: str
    if stored.endswith(" raised an error on this record."):
        problem = phrase("The rule “{rule}” cannot be worked out with these values.", rule=name)
    elif rule.message:
        problem = _sentence(rule.message)
    else:
        problem = phrase("The record breaks the rule “{rule}”.", rule=name)
    meeting = phrase("values that meet the rule “{rule}”", rule=name)
    condition = composed("{values} ({condition})", values=meeting, condition=" ".join(rule.expect.split()))
    return Fault(problem, meeting if rule.message else condition, _read_by(rules, rule.expect))


def _sentence(text: str) -> str:
    return text.strip() + ("" if text.strip().endswith((".", "!", "?")) else ".")


def _can_only_lack_value(entity: Entity, column: Column) -> bool:
    return isinstance(entity.source, FileSource) and entity.source.settings.format == "debezium" and not _limits(column)


def _limits(column: Column) -> set[str]:
    """Those of its rules that may have made a value invalid."""
    given = {
        "identifier": column.identifiers,
        "list": column.valid_values,
        "range": column.min or column.max,
        "pattern": column.pattern,
    }
    return {name for name, rule in given.items() if rule}


def _problem(column: Column, reason: str, stored: str) -> str:
    name, is_moment = column.name, column.type.kind in ("date", "timestamp")
    match reason:
        case "missing_key":
            return phrase("{column} is empty, and the record is identified by it.", column=name)
        case "missing_required":
            return phrase("{column} is empty, and must be filled in.", column=name)
        case "corrupt_string":
            return phrase("{column} has a letter that was lost on the way, often an accented one.", column=name)
        case "conflicting_values":
            return phrase("{column} came twice, with different values.", column=name)
        case "ambiguous_value" if is_moment:
            return phrase("{column} can be read as two different dates.", column=name)
        case "ambiguous_value":
            return phrase("{column} can be read as two different numbers.", column=name)
        case "invalid_date":
            return phrase("{column} is not a real date, or is in an unexpected form.", column=name)
        case "invalid_type" if column.type.kind == "boolean":
            return phrase("{column} says neither yes nor no.", column=name)
        case "invalid_type" if column.type.kind == "integer":
            return phrase("{column} is not a whole number, or is too large.", column=name)
        case "invalid_type" | "invalid_decimal":
            return phrase("{column} is not a number, or has too many digits.", column=name)
        case "transformation_error" if stored.removeprefix(f"{name}: ") in error_texts(column.transform or ""):
            return _sentence(stored)
        case "transformation_error":
            return phrase("{column} is in a form that cannot be converted.", column=name)
    match sorted(_limits(column)):
        case ["identifier"]:
            return phrase(
                "{column} is not a valid {identifier}: its length or its check digits are wrong.",
                column=name,
                identifier=identifier_names(column),
            )
        case ["list"]:
            return phrase("{column} is not one of the allowed values.", column=name)
        case ["range"]:
            return phrase("{column} is outside the allowed range.", column=name)
        case ["pattern"]:
            return phrase("{column} does not have the expected form.", column=name)
    return phrase("{column} has a value that is not allowed.", column=name)


def _accepted(entity: Entity, column: Column, reason: str) -> str:
    match reason:
        case "ambiguous_value":
            return unmistakable(entity, column)
        case "conflicting_values":
            return phrase("only the right one of the values shown")
        case "corrupt_string":
            return phrase("the value typed again, with the missing letter")
        case "transformation_error":
            return phrase("{values}, as the source usually sends it", values=accepted(entity, column))
    return accepted(entity, column)
