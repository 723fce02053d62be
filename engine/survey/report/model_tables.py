"""Tables about the model itself: its fit, the models tried, and the tests for change."""

from dataclasses import replace

import numpy as np

from engine.results.tables import P_VALUE, Column, Table
from engine.survey.estimates.odds_ratios import DRIFT_P, VARIABLE
from engine.survey.inputs.measure import Share
from engine.survey.model.fitter import Fitter, LogisticFit
from engine.survey.model.selection import Selection

OVER_SELECTS = (
    "The published procedure compares each model with one that has no time trend, so an overall rise or fall makes "
    "every effect seem to vary, and its likelihood-ratio test is too liberal and ignores the survey design. "
    "Use it only for comparison with the paper."
)
_AIC, _EDF = Column("aic", "AIC", decimals=1), Column("edf", "Degrees of freedom")
_OF_THE_WEIGHTS = ("effective_n", "cluster_effect")
_SCALED = "With a design, deviance and AIC use weights scaled to the information that they carry."


def fit_table(fitted: LogisticFit, fitter: Fitter) -> Table:
    records, form = fitted.model.records, fitted.model.form
    cells: dict[Column, float] = {
        Column("rows_used", "Rows used", "integer"): records.sample.rows_used,
        Column("respondents", "Respondents", "integer"): records.respondents.sum(),
        Column("times", "Time points", "integer"): len(records.timeline),
        Column("basis_size", "B-splines a curve", "integer"): np.nan if form.straight else form.basis_size,
        Column("deviance", "Deviance", decimals=1): fitted.fit.deviance,
        _EDF: fitted.edf,
        _AIC: fitted.aic,
    }
    if has_df := np.isfinite(fitter.variance.df):
        cells[Column("effective_n", "Effective sample", "integer")] = records.weight.sum()
        cells[Column("design_df", "Design df", "integer")] = fitter.variance.df
        cells[Column("cluster_effect", "Design effect beyond weights")] = fitter.design_effect
    if not isinstance(records.measure, Share):  # A mean's weights also take in how much the model explains.
        cells = {column: value for column, value in cells.items() if column.name not in _OF_THE_WEIGHTS}
    row = {column.name: value for column, value in cells.items()}
    return Table.of("fit", "The fitted model", "model", list(cells), [row], [_SCALED] if has_df else [])


def selection_table(selection: Selection, as_published: bool) -> Table:
    columns = [Column("model", "Model", "text"), Column("description", "Description", "text")]
    columns += [Column("null", "Tested against", "text"), P_VALUE]
    columns += [] if as_published else [Column("adjusted_p", "Adjusted p", "p_value")]
    columns += [_AIC, _EDF, Column("chosen", "Chosen", "flag")]
    rows = [{column.name: getattr(each, column.name) for column in columns} for each in selection.candidates]
    if as_published:
        return Table.of("selection", "Models tried, by the published procedure", "model", columns, rows, [OVER_SELECTS])
    footnote = "Score tests for drift. The adjusted p allows for the number of variables tested in that round (Holm)."
    return Table.of("selection", "Models tried", "model", columns, rows, [footnote])


def tests_table(selection: Selection, names: tuple[str, ...], as_published: bool) -> Table:
    rows = [{"variable": n, "p_value": selection.p_values[n], "varies": n in selection.varying} for n in names]
    columns = [VARIABLE, replace(DRIFT_P, name="p_value"), Column("varies", "Varies in the model", "flag")]
    footnote = (
        "Each is tested with a common trend, and the other varying effects, in the model. "
        "Among several variables, a p just under 0.05 is often chance, and the findings allow for that."
    )
    footnotes = [OVER_SELECTS if as_published else footnote]
    return Table.of("tests", "Which effects change?", "answers", columns, rows, footnotes)
