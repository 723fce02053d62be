"""A model's whole output, and a finished run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from engine.common.problems import Note
from engine.recipe.analysis import Analysis
from engine.results.figures import Figure
from engine.results.names import Names
from engine.results.tables import Table


@dataclass(frozen=True)
class Source:
    """An input file, as it was when it was read."""

    name: str
    sha256: str


@dataclass(frozen=True)
class KeyNumber:
    """As in "Extra calls", "12,700" and "10,900 to 14,500; one call in five". `detail` starts with the interval."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Topic:
    """An entry in the outline, such as "By education". It names its figures and tables; absent ones are skipped."""

    title: str
    figures: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()  # Those of the report's findings that are read here, and not under the answer.


@dataclass(frozen=True, eq=False)
class Report:
    """One model's output, or as much of it as exists while the model runs.

    The answer is the first finding, with `scope`, `key_numbers`, the first two key figures and any caveats.
    `topics` follow it. Figures and tables that are in none of those go under their sections, which come last.
    """

    tables: tuple[Table, ...] = ()
    figures: tuple[Figure, ...] = ()
    findings: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    methods: str = ""  # A paragraph ready for a paper.
    key_tables: tuple[str, ...] = ()  # Those in the briefing.
    comparison: Figure | None = None  # Draws that comparison: the table "comparison", with the added column "part".
    compared: str = ""  # The table that is compared across regions or outcomes, if not the first key table.
    scope: str = ""  # Who, when and how, in a line under the headline.
    key_numbers: tuple[KeyNumber, ...] = ()
    topics: tuple[Topic, ...] = ()

    @property
    def answer_figures(self) -> tuple[Figure, ...]:
        return tuple(figure for figure in self.figures if figure.key)[:2]

    @property
    def caveats(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note.caveat for note in self.notes if note.caveat))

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

    def in_briefing(self, item: Figure | Table, report: Report) -> bool:
        """As the user ticked it, or else as the model proposes. `report` is the one that holds it."""
        usual = item.key if isinstance(item, Figure) else item.name in report.key_tables
        return self.analysis.briefing.get(item_key(item), usual)

    @cached_property
    def shown(self) -> "Results":
        """As people read it, with display names in the cells and the user's titles. Only the JSON does without."""
        names, titles = Names(self.analysis.words), self.analysis.figure_titles

        def named(report: Report) -> Report:
            tables = {table.name: table for table in report.tables}
            figures = (replace(each, title=titles.get(each.name) or each.title) for each in report.figures)
            return replace(
                report,
                tables=tuple(map(names.in_table, report.tables)),
                figures=tuple(names.in_figure(figure, tables) for figure in figures),
            )

        return replace(self, report=named(self.report), parts={key: named(part) for key, part in self.parts.items()})


def item_key(item: Figure | Table) -> str:
    """A figure and a table may share a name."""
    return f"{'figure' if isinstance(item, Figure) else 'table'}:{item.name}"
