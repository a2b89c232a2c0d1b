"""Silver's timestamps are on a wall clock. Delta's are instants."""

from prata.generate.model_rules import model_rules
from prata.serve.served import Served
from prata.support.sql_text import quoted_name, text_literal

_DAY = 86_400_000_000
_FIRST, _LAST = "timestamp '0001-01-01'", "timestamp '9999-12-31 23:59:59.999999'"


def in_utc(served: Served) -> dict[str, str]:
    """The SQL of each column that is not in UTC already. Sentinels stay within the years that readers take."""
    if served.entity.timezone == "UTC":
        return {}
    rules = model_rules(served.entity)
    markers = {name: marker for name, marker in rules["repeated_hours"].items() if marker in served.columns}
    local = {name for name in served.columns if not name.startswith("_metadata_")} | set(markers.values())
    if rules["dated_by"] in local:
        local |= {"_metadata_valid_from", "_metadata_valid_to"}
    return {
        name: _instant(quoted_name(name), text_literal(served.entity.timezone), markers.get(name))
        for name, kind in served.columns.items()
        if kind == "timestamp" and name in local
    }


def _instant(wall: str, zone: str, second_pass: str | None) -> str:
    """Of an hour that comes twice, DuckDB takes the second pass. In Silver it is the first, unless it is marked."""
    by_former_offset = f"epoch_us(timezone({zone}, {wall} - interval 1 day)) + {_DAY}"
    is_first = f"timezone({zone}, make_timestamptz({by_former_offset})) = {wall}"
    if second_pass:
        is_first += f" and {second_pass} is null"
    instant = f"case when {is_first} then {by_former_offset} else epoch_us(timezone({zone}, {wall})) end"
    return f"case when {wall} is not null then least(greatest(make_timestamp({instant}), {_FIRST}), {_LAST}) end"
