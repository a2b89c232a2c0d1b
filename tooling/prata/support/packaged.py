"""Where the macros, schemas and example are: inside the wheel, or at the root of a checkout."""

from pathlib import Path

_IN_WHEEL = Path(__file__).parents[1] / "_packaged"
ROOT = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3]
MACROS = ROOT / "macros" / "prata"
SCHEMAS = ROOT / "schemas"
