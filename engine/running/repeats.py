"""The same analysis for each region or outcome."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from engine.common.arrays import Integers
from engine.common.parallel import THREADS
from engine.common.problems import InputError, Note
from engine.data.dataset import Dataset
from engine.data.steps.planned_rows import plan_within
from engine.recipe.analysis import Analysis, Outcome
from engine.recipe.survey import Factor
from engine.results.names import Names
from engine.results.report import Report
from engine.running.comparison import compare, of_every_outcome, without_change
from engine.running.processes import share_out
from engine.running.ranking import parts_noun, regions_noun
from engine.text.names import name_key
from engine.text.phrases import withholding
from engine.work import Work

Analyse = Callable[[Analysis, Dataset, Dataset | None, Work], Report]
_ONE_TIME = ("one_time", "too_few_times")  # The codes of a part that has nothing to say of change.
_MOST_CELLS_COPIED = 30_000_000  # Each other process holds the data again.


@dataclass(frozen=True)
class _Part:
    name: str
    shown: str  # Its display name.
    analysis: Analysis
    region: int | None


@dataclass(frozen=True)
class _Job:
    parts: list[_Part]
    dataset: Dataset
    regions: Integers | None
    analyse: Analyse

    def __call__(self, place: int, work: Work) -> Report | Note:
        part, own, pooled = self.parts[place], self.dataset, None
        if (by := part.analysis.repeat.by) and self.regions is not None:
            own, pooled = plan_within(own.restricted(self.regions == part.region, f'Another value of "{by}"'), by), own
        try:
            return self.analyse(part.analysis, own, pooled, work)
        except InputError as error:
            return error.note

    def __getstate__(self) -> dict[str, Any]:
        """Origins cannot be pickled. The rare part that quotes a row fails in another process, and is redone here."""
        return vars(self) | {"dataset": replace(self.dataset, origins=_unknown_origins)}


def _unknown_origins(rows: Integers) -> str:
    raise LookupError


def run_repeated(
    analysis: Analysis, dataset: Dataset, analyse: Analyse, work: Work
) -> tuple[Report, dict[str, Report]]:
    """A part that fails is reported, and the rest go on."""
    by = analysis.repeat.by
    if by and analysis.counts and not all(isinstance(each, str) for each in analysis.counts.spend.values()):
        message = "A total spent cannot be shared among regions. Choose a column of spending."
        raise InputError("total_spend_by_region", message, "counts.spend")
    if by and analysis.counts and analysis.counts.budget is not None:
        message = "One budget cannot be shared among regions that are analysed apart. Clear the budget."
        raise InputError("budget_by_region", message, "counts.budget")
    regions = dataset.categories(by, "repeat.by") if by else None
    labels: dict[int | None, str] = {None: ""}
    if regions is not None:
        dataset = dataset.restricted(regions.codes >= 0, f'No value for "{by}"')
        labels = {int(code): regions.categories[code] for code in np.unique(regions.codes[dataset.keep])}
        labels = {code: dataset.withheld.get(label, label) for code, label in labels.items()}
    if analysis.repeat.outcomes and analysis.survey and (table := analysis.survey.published) and table.has_errors:
        message = "The table's errors belong to one outcome. Analyse each other outcome by itself, with its own errors."
        raise InputError("shared_errors", message, "repeat.outcomes")
    if analysis.survey and analysis.survey.has_event:
        _refuse_unsettled(analysis, dataset)
    parts = list(_parts(analysis, labels))
    if not parts:
        raise InputError("no_regions", f'"{by}" has no values in the rows kept. Choose another column.', "repeat.by")
    areas, unranked = _ranked_areas(analysis, dataset, work)
    job = _Job(parts, dataset, None if regions is None else regions.codes, analyse)
    # A campaign's report holds its fitted model, for the sliders, and that cannot be pickled.
    others = 0 if analysis.counts else min(THREADS - 1, _MOST_CELLS_COPIED // (len(dataset) * len(dataset.variables)))
    answers = share_out(job, len(parts), others, f"Analysing {len(parts):,} {parts_noun(analysis)}", work)
    reports = {part.name: each for part, each in zip(parts, answers, strict=True) if isinstance(each, Report)}
    failures = {part.name: each for part, each in zip(parts, answers, strict=True) if isinstance(each, Note)}
    if not reports and areas and any(note.code in _ONE_TIME for note in failures.values()):
        return _with_notes(without_change(areas, dataset), unranked), {}
    if not reports and unranked and all(note.code in _ONE_TIME for note in failures.values()):
        raise InputError(unranked[0].code, unranked[0].message, unranked[0].setting)
    if not reports:
        name, note = next(iter(failures.items()))
        raise InputError(note.code, f'No part could be analysed. For "{name}": {note.message}', note.setting)
    failures = {name: replace(n, message=withholding(n.message, dataset.withheld)) for name, n in failures.items()}
    comparison = compare(analysis, reports, failures, {part.name: part.shown for part in parts}, dataset, areas)
    return _with_notes(comparison, unranked), reports


def _with_notes(report: Report, notes: list[Note]) -> Report:
    return replace(report, notes=(*notes, *report.notes))


def _ranked_areas(analysis: Analysis, dataset: Dataset, work: Work) -> tuple[Report | None, list[Note]]:
    """For each outcome, or else why not. It needs no part's results, and so is the first to be shown."""
    if not (analysis.survey and (by := analysis.repeat.by)):
        return None, []
    from engine.survey.analysis import rank_areas

    names, noun, found, problems = Names(analysis.words), regions_noun(analysis), [], []
    # As a group, the column may say which of its values is a published table's total.
    own = next((each for name, each in analysis.survey.factors.items() if name_key(name) == name_key(by)), Factor())
    for outcome in _outcomes(analysis):
        survey = _for_outcome(analysis, outcome).survey
        assert survey
        survey = structs.replace(survey, factors=survey.factors | {by: own})
        try:
            if report := rank_areas(dataset, survey, by, noun, analysis.confidence, work, names):
                found.append(report)
        except InputError as error:
            message = f"The {noun} could not be ranked. {error.note.message}"
            problems.append(replace(error.note, message=message, severity="warning", caveat=message))
    if not found:
        return None, problems
    work.answer(lambda: of_every_outcome(found))
    return of_every_outcome(found), problems


def _outcomes(analysis: Analysis) -> list[Outcome]:
    survey, counts = analysis.survey, analysis.counts
    first = Outcome(survey.outcome, survey.event, survey.answers) if survey else Outcome(counts.count if counts else "")
    distinct: dict[object, Outcome] = {}
    for outcome in (first, *analysis.repeat.outcomes):
        distinct.setdefault((outcome.column, outcome.event), outcome)
    return list(distinct.values())


def _refuse_unsettled(analysis: Analysis, dataset: Dataset) -> None:
    """On all regions together, since one that lacks "Never" would take its "Not reported" for the other answer."""
    from engine.survey.inputs.outcome import settle_answers

    for place, outcome in enumerate(_outcomes(analysis)):
        try:
            settle_answers(dataset, outcome, "repeat.outcomes" if place else "survey.event")
        except InputError as error:
            if error.note.code == "unsettled_values":  # Any other problem fails only its own part.
                raise


def _parts(analysis: Analysis, regions: dict[int | None, str]) -> Iterator[_Part]:
    outcomes, names = _outcomes(analysis), Names(analysis.words)
    for outcome in outcomes:
        shares_column = sum(other.column == outcome.column for other in outcomes) > 1
        event = f" = {outcome.event}" if shares_column else ""
        for code, region in regions.items():
            own = (outcome.column + event, region)
            shown = (names.column(outcome.column) + event, names.group(analysis.repeat.by or "", region))
            telling = slice(0 if len(outcomes) > 1 or not region else 1, 2 if region else 1)
            yield _Part(": ".join(own[telling]), ": ".join(shown[telling]), _for_outcome(analysis, outcome), code)


def _for_outcome(analysis: Analysis, outcome: Outcome) -> Analysis:
    """The region's own column is constant within a region, and so leaves the model."""
    if analysis.counts:
        return structs.replace(analysis, counts=structs.replace(analysis.counts, count=outcome.column))
    assert analysis.survey
    survey, gone = analysis.survey, {name_key(name) for name in (analysis.repeat.by, outcome.column) if name}

    def staying(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name_key(name) not in gone)

    if published := survey.published:
        published = structs.replace(published, only={name: published.only[name] for name in staying(published.only)})
    survey = structs.replace(
        survey,
        published=published,
        outcome=outcome.column,
        event=outcome.event,
        answers=outcome.answers,
        factors={name: survey.factors[name] for name in staying(survey.factors)},
        numbers=staying(survey.numbers),
        interactions=tuple(pair for pair in survey.interactions if staying(pair) == pair),
        varying=survey.varying if isinstance(survey.varying, str) else staying(survey.varying),
    )
    return structs.replace(analysis, survey=survey)
