"""What the report holds, and in what order: the answer, the model's topics, and then the technical sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from engine.common.problems import Note
from engine.results.figures import Figure
from engine.results.report import Report, Sliders, item_key
from engine.results.tables import Section, Table
from gui.widgets.problem_label import gravest_first

ANSWER, CHECKS = "answer", "heading:checks"
_SECTIONS: dict[Section, str] = {"answers": "More results", "model": "Fitted model", "description": "The data"}


@dataclass(frozen=True)
class Entry:
    """One block. Its `key` outlasts a new run, so that its widget and the reader's place do too.

    `outline` is its title in the outline, if it has one. `in_briefing` is None where the briefing cannot hold it.
    """

    key: str
    kind: Literal["answer", "heading", "passage", "sliders", "checks", "figure", "table"]
    report: Report
    outline: str = ""
    paragraphs: Sequence[str] = ()
    items: Sequence[Figure | Table] = ()
    in_briefing: Sequence[bool] = ()
    sliders: Sliders | None = None


def failed_checks(report: Report) -> list[list[Note]]:
    """Like ones together. Those that put the answer in doubt come first."""
    failed = gravest_first(note for note in report.notes if note.severity != "info")
    alike: dict[str, list[Note]] = {}
    for note in sorted(failed, key=lambda note: not note.caveat):
        alike.setdefault(note.code, []).append(note)
    return list(alike.values())


def contents(report: Report) -> list[Entry]:
    left = {item_key(item): item for item in _items(report) if item not in report.answer_figures}

    def take(keys: Sequence[str]) -> list[Entry]:
        return [_item(left.pop(key), report) for key in keys if key in left]

    def section(name: Section) -> list[Entry]:
        return take([key for key, item in left.items() if item.section == name])

    def passage(key: str, paragraphs: Sequence[str]) -> list[Entry]:
        return [Entry(f"passage:{key}", "passage", report, paragraphs=paragraphs)] if any(paragraphs) else []

    def headed(key: str, title: str, entries: Sequence[Entry]) -> Iterator[Entry]:
        if entries:
            yield Entry(f"heading:{key}", "heading", report, title)
            yield from entries

    entries = [Entry(ANSWER, "answer", report, "Answer", items=report.answer_figures)]
    entries += passage("findings", report.further_findings)
    for place, topic in enumerate(report.topics):
        keys = [*(f"figure:{name}" for name in topic.figures), *(f"table:{name}" for name in topic.tables)]
        sliders = [Entry("sliders", "sliders", report, sliders=topic.sliders)] if topic.sliders else []
        entries += headed(str(place), topic.title, [*passage(str(place), topic.findings), *sliders, *take(keys)])
    for name, title in _SECTIONS.items():
        entries += headed(name, title, section(name))
    failed = len(failed_checks(report))
    checks = [Entry("checks", "checks", report)] if failed else []
    entries += headed("checks", f"Checks ({failed})" if failed else "Checks", [*checks, *section("checks")])
    remarks = [note.message for note in report.notes if note.severity == "info"]
    return [*entries, *headed("methods", "Methods", passage("methods", [*report.methods.split("\n\n"), *remarks]))]


def while_fitting(entries: Sequence[Entry], live: Report, answered: bool) -> list[Entry]:
    """The fit so far follows the new answer, or stands in for it, and replaces any figure or table of the same name."""
    newer = {item_key(item): _item(item, live) for item in _items(live)}
    figures, fitting = live.answer_figures or live.figures[:2], replace(live, findings=("Fitting the model…",))
    key, title = ("live", "The fit so far") if answered else (ANSWER, "Answer")
    opening = [*entries[:answered], Entry(key, "answer", fitting, title, items=figures)]
    if live.tables and not figures:
        opening.append(replace(_item(live.tables[0], live), key="live table"))
    return [*opening, *(newer.get(entry.key, entry) for entry in entries[1:])]


def _items(report: Report) -> list[Figure | Table]:
    return [*report.figures, *report.tables]


def _item(item: Figure | Table, report: Report) -> Entry:
    return Entry(item_key(item), "figure" if isinstance(item, Figure) else "table", report, items=(item,))
