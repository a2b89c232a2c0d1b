"""What the function takes: a contract over one fixed set of columns, and batches with the decisions on them."""

from dataclasses import dataclass, field
from datetime import datetime

TYPES = {"id": "string", "part": "string", "day": "date", "v": "integer", "note": "string", "op": "string"}
EXTRA = "extra"
"""The column that some files have and most contracts lack."""
ROW_NUMBER, INGESTION = "_metadata_row_number", "_metadata_ingestion_at"


@dataclass(frozen=True)
class Contract:
    strategy: str
    is_full: bool = False
    is_keyed: bool = True
    """By `id`. `replace_partition` partitions by `part`."""
    is_dated: bool = False
    """File names give `_metadata_as_of`, and a name sent again replaces its batch."""
    order_by: tuple[tuple[str, str], ...] = ()
    has_tombstones: bool = False
    """`op = 'D'`."""
    partial_updates: bool = False
    track_columns: tuple[str, ...] | None = None
    requires_v: bool = False
    max_v: int | None = None
    upper_note: bool = False
    note_may_be_absent: bool = False
    declares_extra: bool = False
    on_schema_drift: str = "block"
    on_invalid_record: str = "quarantine"
    max_reject_percent: int = 50

    @property
    def types(self):
        return TYPES | ({EXTRA: "string"} if self.declares_extra else {})

    @property
    def keeps_history(self):
        return self.strategy in ("scd2", "versioned_append")

    @property
    def dating_column(self):
        """None where history is dated by `_metadata_as_of`, or there is no history."""
        names = [name for name, _ in self.order_by if name != ROW_NUMBER]
        return names[0] if names and self.keeps_history and not self.is_full else None

    @property
    def required(self):
        wanted = {"id": self.is_keyed, "day": self.dating_column == "day", "v": self.requires_v}
        return [name for name, is_required in wanted.items() if is_required]


@dataclass
class Record:
    number: int
    cells: dict[str, str]
    """As it came, or as last corrected."""
    is_malformed: bool = False
    is_corrected: bool = False
    is_discarded: bool = False


@dataclass(eq=False)
class Batch:
    id: str
    file: str
    as_of: datetime
    ingestion_at: datetime
    header: tuple[str, ...]
    records: list[Record] = field(default_factory=list)
    is_discarded: bool = False
    accepted_invalid_count: int | None = None
