"""All the SQL of Soda's that differs between engines."""

import re
from dataclasses import dataclass

AGGREGATES = ("stddev", "stddev_pop", "stddev_samp", "variance", "var_pop", "var_samp", "percentile")
_TYPE_SYNONYMS = {
    **dict.fromkeys(("varchar", "text", "character varying"), "string"),
    **dict.fromkeys(("int", "integer"), "bigint"),
    "numeric": "decimal",
    "double precision": "double",
    "bool": "boolean",
    "timestamp_ntz": "timestamp",
    "timestamp without time zone": "timestamp",
}


@dataclass(frozen=True)
class Dialect:
    matches: str
    percentile: str
    replace_all_flag: str
    backslash_escapes: bool

    def escape(self, text: str) -> str:
        return text.replace("\\", "\\\\").replace("'", "\\'") if self.backslash_escapes else text.replace("'", "''")


DIALECTS = {
    "duckdb": Dialect("regexp_matches", "quantile_disc", replace_all_flag=", 'g'", backslash_escapes=False),
    "spark": Dialect("regexp_like", "approx_percentile", replace_all_flag="", backslash_escapes=True),
}


def is_same_type(expected: str, actual: str) -> bool:
    """A contract's names for types stand for the engine's, and `decimal` for any precision."""
    wanted, found = (re.fullmatch(r"([^(]*)(.*)", each.lower().replace(", ", ",")) for each in (expected, actual))
    assert wanted and found
    names = {_TYPE_SYNONYMS.get(name.strip(), name.strip()) for name in (wanted[1], found[1])}
    return len(names) == 1 and wanted[2] in ("", found[2])
