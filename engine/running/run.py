"""From a recipe to results: the only way in to a fit."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import scipy.linalg  # noqa: F401  Loads scipy's own BLAS, so that the limit below reaches it.
from threadpoolctl import ThreadpoolController

from engine.common.problems import InputError, Note
from engine.data.checks.stray_text import has_contact_details, without_contact_details
from engine.data.copied_records import copied_record_doubts
from engine.data.counted_surveys import hidden_subtotal_doubts
from engine.data.dataset import Dataset
from engine.data.loading import header_of, load_dataset, load_plan
from engine.data.period_names import with_period_names
from engine.data.totals import without_totals
from engine.recipe.analysis import Analysis, Repeat
from engine.results.names import Names
from engine.results.report import Report, Results
from engine.running.doubts import role_notes, stop_on_doubts
from engine.running.repeats import run_repeated
from engine.survey.inputs.replicate_names import replicate_columns
from engine.text.phrases import withholding
from engine.work import Update, Work

_LIBRARIES = ThreadpoolController()


def run(analysis: Analysis, work: Work) -> Results:
    if not (analysis.survey or analysis.counts):
        raise InputError("no_model", 'The analysis has no model. Choose a question, or add "survey" or "counts".')
    apart = [analysis.repeat.by] if analysis.repeat.by else []
    dataset = load_dataset(analysis.data, _columns(analysis, work), work)
    if not (analysis.survey and analysis.survey.published):  # Its rows are never added up, and its totals are wanted.
        dataset = without_totals(dataset, apart)
    notes = tuple(dict.fromkeys((*dataset.notes, *role_notes(analysis, dataset))))
    notes += hidden_subtotal_doubts(analysis, dataset, notes, work)
    notes += copied_record_doubts(analysis, dataset, work)
    stop_on_doubts(notes, analysis)
    dataset = without_contact_details(dataset, analysis.survey.factors if analysis.survey else ())
    if analysis.survey:
        dataset = with_period_names(dataset, analysis.data, analysis.survey.time, work)
    if analysis.counts and analysis.counts.forecast and (plan := load_plan(analysis.data, analysis.columns(), work)):
        dataset = replace(dataset, with_plan=without_totals(plan, apart))
    named = filter(has_contact_details, analysis.named_values())
    withheld = {**dict.fromkeys(named, "a cell's text"), **dataset.withheld}

    def finished(report: Report, parts: dict[str, Report]) -> Results:
        for each in (report, *parts.values()):
            stop_on_doubts(each.notes, analysis)
        if analysis.survey:
            from engine.survey.report.disclosures import disclosed

            report, parts = disclosed(analysis, dataset.header, withheld, report, parts)
        parts = {name: _with_safe_notes(part, part.notes, analysis, withheld) for name, part in parts.items()}
        report = _with_safe_notes(report, (*notes, *report.notes), analysis, withheld)
        return Results(analysis, report, dataset.sources, dict(work.seconds), parts, withheld)

    def listen(update: Update) -> None:
        """An early answer gets the checks and caveats of a finished one."""
        if update.preview and update.preview.findings:
            update = replace(update, preview=finished(update.preview, {}).report)
        work.listener(update)

    # Small systems solve faster on one thread, and results then never depend on the number of cores.
    with _LIBRARIES.limit(limits=1):
        if analysis.repeat == Repeat():
            return finished(_analyse(analysis, dataset, None, replace(work, listener=listen)), {})
        return finished(*run_repeated(analysis, dataset, _analyse, replace(work, listener=listen)))


def _with_safe_notes(report: Report, notes: Iterable[Note], analysis: Analysis, withheld: Mapping[str, str]) -> Report:
    given = (note.given(analysis.confirmed) for note in notes)
    safe = (replace(n, message=withholding(n.message, withheld), caveat=withholding(n.caveat, withheld)) for n in given)
    return replace(report, notes=tuple(safe))


def _columns(analysis: Analysis, work: Work) -> tuple[str, ...]:
    replicates = analysis.survey.replicates if analysis.survey else None
    if replicates is None:
        return analysis.columns()
    return *analysis.columns(), *replicate_columns(replicates.prefix, header_of(analysis.data, work))


def _analyse(analysis: Analysis, dataset: Dataset, pooled: Dataset | None, work: Work) -> Report:
    """Only the model in use is imported, which is a good part of a short run's time."""
    names = Names(analysis.words, tuple(source.name for source in dataset.sources))
    if analysis.survey:
        from engine.survey.analysis import analyse as analyse_survey

        return analyse_survey(dataset, analysis.survey, analysis.confidence, work, pooled, names)
    assert analysis.counts
    if analysis.counts.markets:
        from engine.campaign.markets.analysis import analyse as analyse_markets

        return analyse_markets(dataset, analysis.counts, analysis.confidence, work, names)
    from engine.campaign.analysis import analyse as analyse_counts

    return analyse_counts(dataset, analysis.counts, analysis.confidence, work, names)
