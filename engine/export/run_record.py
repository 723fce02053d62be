"""What the workbook and the briefing both say about a run: its title, its caveats and how to repeat it."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import PurePath

import msgspec

from engine import __version__
from engine.recipe.step_wording import describe_step
from engine.results.figures import Figure
from engine.results.formats import DAY_ZERO, date_text
from engine.results.report import KeyNumber, Report, Results
from engine.text.phrases import listed, withholding

NAVY, CARD = "1F3A5F", "F1F4F7"  # Headings, and the ground of the key numbers.
CAVEATS, FURTHER = "Bear in mind", "Also worth knowing"

_MOST_ACROSS = 3


def title_of(results: Results) -> str:
    return results.analysis.title or ("Survey analysis" if results.analysis.survey else "Campaign evaluation")


def today() -> str:
    return date_text((datetime.now() - DAY_ZERO).days, "d mmm yyyy")


def lead_figure(results: Results) -> Figure | None:
    """The one that stands with the answer: the first of those ticked, with the key figures ahead of the rest."""
    figures = (*results.report.answer_figures, *results.report.figures)
    return next((figure for figure in figures if results.in_briefing(figure, results.report)), None)


def key_number_rows(report: Report) -> list[tuple[KeyNumber, ...]]:
    """As even as can be, so that a fourth does not stand alone."""
    numbers = report.key_numbers
    across = math.ceil(len(numbers) / math.ceil(len(numbers) / _MOST_ACROSS)) if numbers else 1
    return [numbers[first : first + across] for first in range(0, len(numbers), across)]


def messages(results: Results, failed: bool) -> list[str]:
    """The checks that failed, or else the notes of what was done. A part's own are given once, under its name."""
    own = [note.message for note in results.report.notes if (note.severity != "info") == failed]
    owners: dict[str, list[str]] = {}
    for name, part in results.parts.items():
        for note in part.notes:
            if (note.severity != "info") == failed and note.message not in own:
                owners.setdefault(note.message, []).append(name)
    everyone = len(results.parts)
    return own + [
        message if len(names) == everyone else f"{listed(names, everyone)}: {message}"
        for message, names in owners.items()
    ]


def preparation(results: Results) -> list[str]:
    return [withholding(f"{describe_step(step)}.", results.withheld) for step in results.analysis.data.steps]


def provenance(results: Results) -> list[tuple[str, str]]:
    model = results.analysis.survey or results.analysis.counts
    return [
        ("Software", f"Driftline {__version__}"),
        *([("Random seed", str(model.seed))] if model else []),
        *((source.name, f"SHA-256 {source.sha256}") for source in results.sources),
    ]


def settings(results: Results) -> list[tuple[str, str]]:
    """Each setting under its key in the analysis file. Files go by name alone, since a folder can name a person."""
    analysis = results.analysis
    data = analysis.data.with_each_file(lambda file: msgspec.structs.replace(file, path=PurePath(file.path).name))
    values = msgspec.to_builtins(msgspec.structs.replace(analysis, data=data))
    return list(_leaves("", _without_private_text(values, results.withheld)))


def _without_private_text(value: object, withheld: Mapping[str, str]) -> object:
    if isinstance(value, dict):
        return {withholding(key, withheld): _without_private_text(inner, withheld) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_without_private_text(item, withheld) for item in value]
    return withholding(value, withheld) if isinstance(value, str) else value


def _leaves(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(f"{key}.{name}" if key else name, inner)
    elif isinstance(value, list | tuple) and any(isinstance(item, dict) for item in value):
        for number, item in enumerate(value, 1):
            yield from _leaves(f"{key}[{number}]", item)
    elif value not in (None, "", (), []):
        yield (
            key,
            value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value), indent=0).decode(),
        )
