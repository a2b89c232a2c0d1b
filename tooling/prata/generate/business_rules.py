"""What the macros are told of `rules`, and of a transform's calls of error(). None of it enters the version."""

from collections import defaultdict
from typing import Any

from prata.contract.literals import error_texts, sql_words, without_errors
from prata.generate.rules import with_spark_sql


def by_effect(rules: list[dict[str, Any]], columns: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """`quarantine_rules`, `warn_rules` and `hold_rules`, those that there are. `reads` are places among the columns."""
    grouped = defaultdict(list)
    for rule in rules:
        effect, words = rule.get("on_fail", "quarantine"), sql_words(rule["expect"])
        grouped[f"{effect}_rules"].append(
            with_spark_sql({"name": rule["name"], "expect": rule["expect"]}, "expect")
            | {"sentence": _sentence(rule, effect)}
            | {"reads": [n for n, column in enumerate(columns) if column["name"].lower() in words]}
        )
    return dict(grouped)


def _sentence(rule: dict[str, Any], effect: str) -> str:
    said = rule.get("message", "").strip()
    if said and effect != "hold":
        return str(said)
    said = said or " ".join(rule["expect"].split())
    return f"The {'batch' if effect == 'hold' else 'record'} breaks the rule {rule['name']}: {said.rstrip('.')}."


def with_transform_errors(column: dict[str, Any]) -> dict[str, Any]:
    """`transform_probes` is the transform with no call of error(), and then with those of each text alone."""
    if not (texts := error_texts(column.get("transform", ""))):
        return column
    probes = [without_errors(column["transform"], but=text) for text in (None, *texts)]
    return column | {"transform_errors": texts, "transform_probes": probes}
