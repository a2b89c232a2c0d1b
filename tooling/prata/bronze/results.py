"""What became of each of an entity's inputs."""

from dataclasses import dataclass

from prata.bronze.manifest import Manifest
from prata.support.errors import ExitStatus


@dataclass(frozen=True)
class Skipped:
    source_file: str
    why: str
    """Completes "skipped: ..."."""
    is_landed: bool = False
    """It is in Bronze already, which is the usual reason."""
    is_doubtful: bool = False
    """Though it is in Bronze, its records do not count, and perhaps they should."""

    @property
    def is_routine(self) -> bool:
        return self.is_landed and not self.is_doubtful

    @property
    def is_waiting(self) -> bool:
        """A later run will try it again."""
        return not self.is_landed and " waits" in self.why


@dataclass(frozen=True)
class IngestProblem:
    message: str
    status: ExitStatus = ExitStatus.NEEDS_A_PERSON
    """DONE for a warning."""


Outcome = Manifest | Skipped | IngestProblem


@dataclass(frozen=True)
class IngestResult:
    entity: str
    """The entity's id."""
    landed: tuple[Manifest, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    problems: tuple[IngestProblem, ...] = ()

    @property
    def status(self) -> ExitStatus:
        return worst_status([problem.status for problem in self.problems])


def worst_status(statuses: list[ExitStatus]) -> ExitStatus:
    """What needs a person comes before what a retry may mend."""
    order = (ExitStatus.WRONG_CALL, ExitStatus.NEEDS_A_PERSON, ExitStatus.RETRY)
    return next((status for status in order if status in statuses), ExitStatus.DONE)
