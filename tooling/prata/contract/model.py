"""What a contract says, with every default, tag and template difference already resolved."""

from dataclasses import dataclass

from prata.contract.keys.business_rule import BusinessRule
from prata.contract.keys.column import Column
from prata.contract.keys.config import CLASSIFICATION_TAG, OWNER_TAG, Tags, is_pii
from prata.contract.keys.entity import Check, Entity, Freshness, Ordering, Rules, Strategy
from prata.contract.keys.source import DatabaseSource, FileSettings, FileSource
from prata.contract.literals import DataType, Kind
from prata.contract.problems import Place, Problem, refuse_errors

__all__ = [
    "CLASSIFICATION_TAG", "OWNER_TAG", "BusinessRule", "Check", "Column", "Contracts", "DataType", "DatabaseSource",
    "Entity", "FileSettings", "FileSource", "Freshness", "Kind", "Ordering", "Place", "Problem", "Rules",
    "Strategy", "Tags", "is_pii", "refuse_errors",
]  # fmt: skip


@dataclass(frozen=True)
class Contracts:
    entities: tuple[Entity, ...]
    """Those that were read without error, in order of id."""
    problems: tuple[Problem, ...] = ()

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.severity == "error")
