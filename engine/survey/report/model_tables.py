"""Tables about the model itself: its fit, the models tried, and the tests for change."""

import numpy as np

from engine.results.tables import Column, Table
from engine.survey.estimates.odds_ratios import VARIABLE
from engine.survey.model.fitter import Fitted
from engine.survey.model.selection import Selection

OVER_SELECTS = (
    "The published procedure compares each model with one that has no time trend, so an overall rise or fall makes "
    "every effect seem to vary, and its likelihood-ratio test is too liberal and ignores the survey design. "
    "Use it only for comparison with the paper."
)
_AIC, _EDF = Column("aic", "AIC", decimals=1), Column("edf", "Degrees of freedom")
_SCALED = "With a design, deviance and AIC use weights scaled to the information that they carry."


def fit_table(fitted: Fitted, design_effect: float) -> Table:
    records, form = fitted.model.records, fitted.model.form
    row = {
        "rows_used": records.sample.rows_used,
        "respondents": records.respondents.sum(),
        "times": len(records.timeline),
        "basis_size": np.nan if form.straight else form.basis_size,
        "deviance": fitted.fit.deviance,
        "edf": fitted.edf,
        "aic": fitted.aic,
        "effective_n": records.weight.sum(),
        "design_df": records.df,
        "cluster_effect": design_effect,
    }
    columns = [
        *(Column("rows_used", "Rows used", "integer"), Column("respondents", "Respondents", "integer")),
        *(Column("times", "Time points", "integer"), Column("basis_size", "B-splines a curve", "integer")),
        *(Column("deviance", "Deviance", decimals=1), _EDF, _AIC),
    ]
    if not records.sample.has_design:
        return Table.of("fit", "The fitted model", "model", columns, [row])
    columns += [Column("effective_n", "Effective sample", "integer"), Column("design_df", "Design df", "integer")]
    columns += [Column("cluster_effect", "Design effect beyond weights")]
    return Table.of("fit", "The fitted model", "model", columns, [row], [_SCALED])


def selection_table(selection: Selection, as_published: bool) -> Table:
    rows = [vars(each) | {"model": each.name, "null": each.null or None} for each in selection.candidates]
    columns = [Column("model", "Model", "text"), Column("description", "Description", "text")]
    columns += [Column("null", "Tested against", "text"), Column("p_value", "p", "p_value")]
    columns += [] if as_published else [Column("adjusted_p", "Adjusted p", "p_value")]
    columns += [_AIC, _EDF, Column("chosen", "Chosen", "flag")]
    if as_published:
        return Table.of("selection", "Models tried, by the published procedure", "model", columns, rows, [OVER_SELECTS])
    footnote = "Score tests for drift. The adjusted p allows for the number of variables tested in that round (Holm)."
    return Table.of("selection", "Models tried", "model", columns, rows, [footnote])


def tests_table(selection: Selection, names: tuple[str, ...], as_published: bool) -> Table:
    rows = [
        {"variable": name, "p_value": selection.p_values[name], "varies": name in selection.varying} for name in names
    ]
    columns = [
        VARIABLE,
        Column("p_value", "p for change over time", "p_value"),
        Column("varies", "Varies in the model", "flag"),
    ]
    footnote = (
        "Each is tested with a common trend, and the other varying effects, in the model. "
        "Among several variables, a p just under 0.05 is often chance, and the findings allow for that."
    )
    return Table.of(
        "tests", "Which effects change?", "answers", columns, rows, [OVER_SELECTS if as_published else footnote]
    )
