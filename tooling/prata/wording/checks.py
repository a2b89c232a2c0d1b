"""The checks that prata generates, and what results say, in an owner's words. A user's own names stay as written."""

import math
import re

from prata.support.language import Phrase, composed, joined, phrase, plural

STATES = {
    "pass": phrase("passes"),
    "warn": phrase("warns"),
    "fail": phrase("fails"),
    "error": phrase("did not run"),
}
DIMENSIONS = {
    "completitud": phrase("completeness"),
    "unicidad": phrase("uniqueness"),
    "validez": phrase("validity"),
    "consistencia": phrase("consistency"),
    "frescura": phrase("freshness"),
    "exactitud": phrase("accuracy"),
}
CONDITIONS = {
    "loads_processed": (
        phrase("Every load has ended well"),
        phrase("no batch is accepted yet, a batch is held, or a load failed or has not ended"),
    ),
    "schema_valid": (phrase("Columns are as agreed"), phrase("a held batch has other columns than the agreed ones")),
    "types_converted": (phrase("Types are as agreed"), phrase("a column lacks its agreed type")),
    "deduplication_applied": (phrase("No key is repeated"), phrase("a key stands twice")),
    "metadata_preserved": (phrase("Every row has its origin"), phrase("a row or a batch lacks its origin")),
    "counts_reconciled": (phrase("Counts add up"), phrase("a batch's counts do not add up")),
    "quarantine_within_limit": (
        phrase("Quarantine is within its limit"),
        phrase("a batch has more invalid records than allowed"),
    ),
    "quality_score_approved": (
        phrase("The quality score is high enough"),
        phrase("the latest delivery scores under the minimum quality"),
    ),
    "contract_met": (
        phrase("The contract is met"),
        phrase("a required value is missing, a batch breaks a rule, or the table is under older rules"),
    ),
}
"""Those of `control.promotion`: each as it holds, and as it fails."""

_DBT_TESTS = {
    "prata_no_held_batch": phrase("No batch is held"),
    "prata_counts_reconcile": phrase("Counts add up"),
    "prata_required_values": phrase("Required columns are filled in"),
    "prata_unique_key": phrase("No key is repeated"),
    "prata_one_current_row": phrase("Each key has one current version"),
    "prata_no_overlap": phrase("Versions do not overlap"),
    "dbt build": phrase("Building the table"),
}
WITHDRAWN = phrase("the details are withdrawn, as they may be personal")
_DETAILS = {
    "the details were withdrawn by an erasure": WITHDRAWN,
    "there is no date to judge": phrase("there is no date to judge"),
    "it measured null: there is no value to judge": phrase("there is no value to judge"),
    "skipped by dbt after a failure upstream": phrase("a table that it depends on failed"),
}


def check_name(control: str, asset: str | None) -> str:
    if found := re.fullmatch(r"Reference from (\w+) to (\w+\.\w+\.\w+)", control):
        return phrase("Reference from {column} to {target}", column=found[1], target=found[2])
    if found := re.fullmatch("Rows that break the rule (.+)", control):
        return phrase("Rows that break the rule {rule}", rule=found[1])
    generated = (
        phrase("Volume of {table}", table=asset),
        phrase("Quarantine share of {table}", table=asset),
        phrase("Quarantine jump of {table}", table=asset),
        phrase("Freshness of {table}", table=asset),
        phrase("Schema of {table}", table=asset),
    )
    return next((name for name in generated if name == control), _DBT_TESTS.get(control.partition("__")[0], control))


def check_detail(stored: str | None) -> Phrase | None:
    """None for what only an engineer can use, such as an engine's error."""
    changes = []
    for change in (stored or "").split("; "):
        if added := re.fullmatch(r"column_additions = \[(.*)\]", change):
            changes.append(phrase("new columns: {columns}", columns=added[1]))
        elif gone := re.fullmatch(r"(?:column_deletions|missing_column_names) = \[(.*)\]", change):
            changes.append(phrase("missing columns: {columns}", columns=gone[1]))
        elif change.startswith(("column_", "missing_column", "forbidden_present_column")):
            changes.append(phrase("the columns are not as expected"))
    return joined("; ", dict.fromkeys(changes)) if changes else _DETAILS.get(stored or "")


def check_measure(control: str, asset: str | None, value: float | None, faults: int | None) -> str:
    if faults and control.startswith("prata_no_held_batch__"):
        return plural("{n} batch", "{n} batches", faults)
    if faults:
        return plural("{n} row at fault", "{n} rows at fault", faults)
    if value is None or faults == 0:
        return ""
    number = round(value, 2) if math.isfinite(value) and abs(value) >= 0.01 else float(f"{value:.3g}")
    match control.removesuffix(f" of {asset}") if control.endswith(f" of {asset}") else None:
        case "Volume" if number:
            change = composed("{sign}{number}", sign="+" * (number > 0), number=number)
            return phrase("{change}% against the usual", change=change)
        case "Quarantine share":
            return phrase("{share}% of the latest delivery", share=number)
        case "Quarantine jump" if number:
            return phrase("{points} percentage points over the usual", points=number)
        case "Freshness":
            return phrase("{hours} h since the latest data", hours=number)
    return phrase("value {number}", number=number)
