"""A model's whole output, and a finished run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.common.problems import Note
from engine.recipe.analysis import Analysis
from engine.results.figures import Figure
from engine.results.tables import Table


@dataclass(frozen=True)
class Source:
    """An input file, as it was when it was read."""

    name: str
    sha256: str


@dataclass(frozen=True, eq=False)
class Report:
    """One model's output, or as much of it as exists while the model runs."""

    tables: tuple[Table, ...] = ()
    figures: tuple[Figure, ...] = ()
    findings: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    methods: str = ""  # A paragraph ready for a paper.
    key_tables: tuple[str, ...] = ()  # Those in the briefing. The first is compared across regions or outcomes.
    comparison: Figure | None = None  # Draws that comparison: the table "comparison", with the added column "part".

    def table(self, name: str) -> Table:
        return next(table for table in self.tables if table.name == name)


@dataclass(frozen=True, eq=False)
class Results:
    """A finished run, with the recipe that made it, so that stale results are known.

    When the analysis is repeated, `parts` has a report per region or outcome, and `report` compares them.
    """

    analysis: Analysis
    report: Report
    sources: tuple[Source, ...]
    seconds: Mapping[str, float]
    parts: Mapping[str, Report] = field(default_factory=dict)
    withheld: Mapping[str, str] = field(default_factory=dict)  # Text that no export may quote, and what to say instead.
