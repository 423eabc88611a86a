"""What a report holds besides the audit's own figures."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from evocf.batches.batch import Batch
from evocf.batches.groups import Groups
from evocf.views.web.heading import PageHeading


@runtime_checkable
class ReportSection(Protocol):
    """An answer of another feature that can stand in the report, as plans can."""

    def _section(self, batch: Batch[Any], groups: Groups, fewest: int) -> str:
        """As HTML. It shows no figure of a group with fewer than `fewest` rows."""


@dataclass(frozen=True)
class ReportOptions:
    """`details` asks for every row and the smallest groups."""

    heading: PageHeading
    details: bool = False
    plans: ReportSection | None = None

    def __post_init__(self) -> None:
        if self.plans is not None and not isinstance(self.plans, ReportSection):
            kind = type(self.plans).__name__
            raise TypeError(f"plans must be the Plans that explain_group gives, not {kind}.")
