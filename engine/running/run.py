"""From a recipe to results: the only way in to a fit."""

from dataclasses import replace

import scipy.linalg  # noqa: F401  Loads scipy's own BLAS, so that the limit below reaches it.
from threadpoolctl import ThreadpoolController

from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.data.loading import load_dataset
from engine.data.profiling.sentinel_codes import suspect_notes
from engine.recipe.analysis import Analysis, Repeat
from engine.results.report import Report, Results
from engine.running.repeats import run_repeated
from engine.work import Work

_LIBRARIES = ThreadpoolController()


def run(analysis: Analysis, work: Work) -> Results:
    if not (analysis.survey or analysis.counts):
        raise InputError("no_model", 'The analysis has no model. Choose a question, or add "survey" or "counts".')
    dataset = load_dataset(analysis.data, analysis.columns(), work)
    parts: dict[str, Report] = {}
    # Small systems solve faster on one thread, and results then never depend on the number of cores.
    with _LIBRARIES.limit(limits=1):
        if analysis.repeat == Repeat():
            report = _analyse(analysis, dataset, None, work)
        else:
            report, parts = run_repeated(analysis, dataset, _analyse, work)
    suspects = suspect_notes(analysis, dataset)
    report = replace(report, notes=(*dataset.notes, *suspects, *report.notes))
    return Results(analysis, report, dataset.sources, dict(work.seconds), parts)


def _analyse(analysis: Analysis, dataset: Dataset, pooled: Dataset | None, work: Work) -> Report:
    """Only the model in use is imported, which is a good part of a short run's time."""
    if analysis.survey:
        from engine.survey.analysis import analyse as analyse_survey

        return analyse_survey(dataset, analysis.survey, analysis.confidence, work, pooled)
    from engine.campaign.analysis import analyse as analyse_counts

    assert analysis.counts
    return analyse_counts(dataset, analysis.counts, analysis.confidence, work)
