"""A model's whole output, and a finished run."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from msgspec import structs

from engine.common.problems import Note
from engine.recipe.analysis import Analysis
from engine.results.cell_names import CellNames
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

    @property
    def in_words(self) -> str:
        return f"{self.label}: {self.value}" + (self.detail and f" ({self.detail})")


@dataclass(frozen=True)
class Reading:
    """What the sliders' positions come to. `amounts` words each one's, by name. `caution` is empty if none is due."""

    amounts: Mapping[str, str]
    numbers: tuple[KeyNumber, ...]
    caution: str


class Sliders(Protocol):
    """A model that the window can ask "what if?". Scales are by name, as multiples of what ran, from 0 to `most`."""

    @property
    def labels(self) -> Mapping[str, str]: ...

    @property
    def most(self) -> float: ...

    @property
    def can_split(self) -> bool: ...

    def reading(self, scales: Mapping[str, float]) -> Reading: ...

    def best_split(self, scales: Mapping[str, float]) -> dict[str, float]:
        """The same money, shared so as to bring most."""


@dataclass(frozen=True)
class Topic:
    """An entry in the outline, such as "By education". It names its figures and tables; absent ones are skipped."""

    title: str
    figures: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()  # Those of the report's findings that are read here, and not under the answer.
    sliders: Sliders | None = None  # Only the window has them.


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
    compared_whole: Table | None = None  # A row for that table's rows taken together. It leads the ranking.
    scope: str = ""  # Who, when and how, in a line under the headline.
    key_numbers: tuple[KeyNumber, ...] = ()
    topics: tuple[Topic, ...] = ()
    disclosures: tuple[str, ...] = ()  # Those of the findings that every first page must carry, with the caveats.
    source: str = ""  # Where the data came from, for the foot of each figure. `Results.shown` fills it in.
    labels: Mapping[str, str] = field(default_factory=dict)  # Display names for cells that join several columns.
    part_names: Mapping[str, str] = field(default_factory=dict)  # In a comparison, each part's display name.

    @property
    def answer_figures(self) -> tuple[Figure, ...]:
        return tuple(figure for figure in self.figures if figure.key)[:2]

    @property
    def part_titles(self) -> dict[str, str]:
        """Two parts that were given one name keep their own in brackets, or an export would hold only one."""
        uses = Counter(self.part_names.values())
        return {
            own: name if uses[name] == 1 or name == own else f"{name} ({own})" for own, name in self.part_names.items()
        }

    @property
    def source_line(self) -> str:
        return self.source and f"Source: {self.source}"

    @property
    def caveats(self) -> tuple[str, ...]:
        doubts = dict.fromkeys(note.caveat for note in self.notes if note.caveat)
        return tuple(filter(None, (" ".join(self.disclosures), *doubts)))

    @property
    def further_findings(self) -> list[str]:
        """Those that are not the headline, a disclosure or under a topic."""
        placed = {*self.disclosures, *(finding for topic in self.topics for finding in topic.findings)}
        return [finding for finding in self.findings[1:] if finding not in placed]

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

    def presented_as(self, analysis: Analysis) -> "Results":
        return replace(self, analysis=self.analysis.presented_as(analysis))

    @cached_property
    def shown(self) -> "Results":
        """As people read it. Only the JSON does without."""
        titles = self.report.part_titles
        parts = {titles.get(key, key): self.report_as_shown(part) for key, part in self.parts.items()}
        return replace(self, report=self.report_as_shown(self.report), parts=parts)

    def report_as_shown(self, report: Report) -> Report:
        """With display names in its cells, and the user's titles, axes and source."""
        analysis = self.analysis
        words = structs.replace(analysis.words, columns={**report.labels, **analysis.words.columns})
        names = Names(words, tuple(source.name for source in self.sources))
        cells = CellNames(report.tables, names, report.part_titles)

        def chosen(figure: Figure) -> Figure:
            title = analysis.figure_titles.get(figure.name) or figure.title
            return replace(figure, title=title, zero=figure.zero and figure.name not in analysis.close_ups)

        figures = tuple(chosen(cells.in_figure(figure)) for figure in report.figures)
        return replace(report, tables=tuple(map(cells.in_table, report.tables)), figures=figures, source=names.source)


def item_key(item: Figure | Table) -> str:
    """A figure and a table may share a name."""
    return f"{'figure' if isinstance(item, Figure) else 'table'}:{item.name}"
