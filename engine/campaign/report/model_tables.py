"""The carry-over model's coefficients and curves, as tables and figures."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from engine.campaign.inputs.series import spanned
from engine.campaign.model.design import Design, Specification, Term, active_rows, wear_out_curve
from engine.campaign.model.families import Additive
from engine.campaign.model.regression import Model, Regression
from engine.campaign.report.wording import EXPOSURE
from engine.common.arrays import Flags, Floats
from engine.fitting.bands import critical_value, simultaneous_critical_value, two_sided_p
from engine.results.figures import Figure, Layer
from engine.results.formats import decimals_for
from engine.results.intervals import Interval
from engine.results.report import Report
from engine.results.tables import P_VALUE, Column, Table

_MOST_CURVE_POINTS = 500


def fit_table(regression: Regression, specification: Specification, always_zero: int) -> Table:
    counts = regression.design.counts
    columns = [
        Column("rows_used", "Periods used", "integer"),
        Column("form", "Form", "text"),
        Column("r_squared", "Deviance R-squared", decimals=3),
        Column("mse", "Mean square error"),
        Column("dispersion", "Dispersion"),
        Column("edf", "Effective degrees of freedom", decimals=1),
        Column("deviance", "Deviance", decimals=1),
    ]
    row: dict[str, ArrayLike] = {
        "rows_used": len(counts) + always_zero,
        "form": specification.form,
        "r_squared": regression.r_squared,
        "mse": np.mean((counts - regression.means) ** 2),
        "dispersion": regression.dispersion,
        "edf": regression.edf,
        "deviance": regression.deviance,
    }
    if regression.family.extras:
        columns.append(Column("extra_zeros", "Periods that are extra zeros", "percent", 1))
        row["extra_zeros"] = special.expit(regression.extras[0])
    return Table.of("fit", "Fit of the carry-over model", "model", columns, [row])


def effects_table(model: Model, regression: Regression, confidence: float) -> Table:
    """The paper's Table 2. An exposure with a curve has its average over the periods in which it ran."""
    design, additive = model.design, isinstance(model.design.family, Additive)
    terms = [term for term in design.terms if term.values.ndim == 1 or term.exposure]
    terms = [term for term in terms if design.columns(term)[0] in regression.kept]
    terms.sort(key=lambda term: ("exposure", "control", "carry_over", "cycle", "baseline").index(term.part))
    places = np.array([design.columns(term)[0] for term in terms], int)
    estimates, errors = model.coefficients[places], model.uncertainty.errors(np.eye(len(design.owners))[places])
    reach, z = critical_value(confidence, model.uncertainty.df) * errors, estimates / np.maximum(errors, 1e-300)
    decimals = decimals_for(errors, 3)
    columns = [
        Column("term", "Term", "text", named="columns"),
        *Column("estimate", "Estimate", decimals=decimals).with_limits(confidence),
        Column("se", "Standard error", decimals=decimals),
        Column("z", "z"),
        P_VALUE,
    ]
    block = Interval.around(estimates, reach).cells("estimate", "") | {"term": [term.name for term in terms]}
    block |= {"se": errors, "z": z, "p_value": two_sided_p(z, model.uncertainty.df)}
    if not additive:
        columns += Column("rate_ratio", "Rate ratio", decimals=decimals).with_limits(confidence, "ratio_")
        is_ratio = np.where([term.part not in ("baseline", "carry_over") for term in terms], 1, np.nan)
        block |= Interval.around(is_ratio * estimates, reach).exp().cells("rate_ratio", "ratio_")
    footnotes = [
        "Estimates are in counts per unit." if additive else "Estimates are logs of rate ratios, per unit.",
        "An exposure's estimate is its effect in the same period alone. The impact table adds what follows.",
        "Weekdays are compared with Sunday and hours with midnight or, if those are closed, with the first open one.",
    ]
    if np.ptp(design.series.population):
        footnotes.append("The model is for the rate, and counts are those at the average population.")
    return Table.of("effects", "Constant coefficients", "model", columns, [block], footnotes)


def curve_results(model: Model, specification: Specification, confidence: float, seed: int) -> Iterator[Table | Figure]:
    yield from _carry_over_results(model, confidence, seed)
    design, series = model.design, model.design.series
    additive = isinstance(design.family, Additive)
    scale = "Counts" if additive else "Log rate ratio"
    baseline = next((term for term in design.terms if term.part == "baseline" and term.values.ndim == 2), None)
    if baseline:
        block = _curve(model, baseline, baseline.values, _thinned(design.rows), confidence, seed)
        yield _curve_table(design, "baseline", "Baseline", [block], confidence)
        caption = "The level on the reference weekday with no exposure and no carry-over."
        y_title = "Counts" if additive else "Log of the count"
        yield Figure("baseline", "Baseline over time", "model", caption, "", y_title, (_band("baseline"),))
    blocks = []
    for name in specification.varying:
        term = next(term for term in design.terms if term.exposure == name)
        columns = wear_out_curve(series, specification, name, design.rows)[0]
        shown = _thinned(active_rows(series, name, design.rows))
        blocks.append({"exposure": name, **_curve(model, term, columns, shown, confidence, seed)})
    if blocks:
        title = "How each effect changed over time"
        yield _curve_table(design, "exposure_curves", title, blocks, confidence, EXPOSURE)
        caption = "The same-period effect of one unit, from its first period to its last."
        layers = tuple(_band("exposure_curves", name) for name in specification.varying)
        yield Figure(
            "exposure_curves", title, "answers", caption, "", f"{scale} per unit", layers, reference=0, key=True
        )


def fit_preview(design: Design, coefficients: Floats) -> Report:
    """The fitted counts and the carry-over, part of the way to the fit."""
    series = design.series
    times = series.calendar.labels[series.positions]
    means = design.means(coefficients)
    block = {"time": times, "observed": series.counts, "fitted": np.where(design.rows, means, np.nan)}
    columns = [series.calendar.column(), Column("observed", "Observed"), Column("fitted", "Fitted")]
    tables, figures = [Table.of("fitted", "Observed and fitted", "model", columns, [block])], [FITTED_FIGURE]
    if term := _carry_over_term(design):
        alpha = term.values.reshape(len(series), -1) @ coefficients[design.columns(term)]
        tables.append(_curve_table(design, "carry_over", "Carry-over", [{"time": times, "estimate": alpha}], 0.95))
        figures.insert(0, _CARRY_OVER_FIGURE)
    return Report(tuple(tables), tuple(figures))


def band_preview(model: Model, confidence: float, seed: int) -> Report:
    """The carry-over's bands, from the replicates so far."""
    plain = fit_preview(model.design, model.coefficients)
    banded = [each for each in _carry_over_results(model, confidence, seed) if isinstance(each, Table)]
    return Report((plain.table("fitted"), *banded), plain.figures)


FITTED_FIGURE = Figure(
    "fitted",
    "Observed and fitted counts",
    "model",
    "The solid line is the observed count, and the dashed one what the model expects given the count before.",
    "",
    "Count",
    (Layer("line", "fitted", "time", "observed", "Observed"), Layer("dashed", "fitted", "time", "fitted", "Fitted")),
    subtitle="By the carry-over model alone. The answer averages over other models too",
)


def _carry_over_results(model: Model, confidence: float, seed: int) -> Iterator[Table | Figure]:
    design = model.design
    if not (term := _carry_over_term(design)):
        return
    shown = spanned(design.rows)
    block = _curve(model, term, term.values.reshape(len(design.series), -1), shown, confidence, seed)
    carry_columns = design.columns_of("carry_over")
    cycled = len(carry_columns) > len(design.columns(term))
    if cycled:
        block["with_cycle"] = (design.carry @ model.coefficients[carry_columns] / design.series.population)[shown]
    extra = [Column("with_cycle", "With the weekday's part", decimals=3)] if cycled else []
    yield _curve_table(design, "carry_over", "Carry-over", [block], confidence, *extra)
    yield _CARRY_OVER_FIGURE
    if cycled:
        caption = "The share of the previous count that carries over, alpha(t) plus the weekday's own part."
        layers = (
            Layer("line", "carry_over", "time", "with_cycle", "With the weekday's part"),
            Layer("dashed", "carry_over", "time", "estimate", "alpha(t)"),
        )
        yield Figure(
            "carry_over_by_weekday",
            "Carry-over by weekday",
            "model",
            caption,
            "",
            "Carry-over",
            layers,
            every_value=True,
        )


def _carry_over_term(design: Design) -> Term | None:
    return next((term for term in design.terms if term.part == "carry_over"), None)


def _band(table: str, exposure: str | None = None) -> Layer:
    where = {"exposure": exposure} if exposure else {}
    limits = ("lower", "upper"), ("band_lower", "band_upper")
    return Layer("line", table, "time", "estimate", "", *limits, where=where, panel=exposure)


_CARRY_OVER_FIGURE = Figure(
    "carry_over",
    "Carry-over, alpha(t)",
    "model",
    "How strongly each count follows the one before, on the reference weekday.",
    "",
    "alpha(t)",
    (_band("carry_over"),),
)


def _thinned(rows: Flags) -> Flags:
    first, last = np.flatnonzero(rows)[[0, -1]]
    return np.isin(np.arange(len(rows)), np.linspace(first, last, _MOST_CURVE_POINTS).round())


def _curve(model: Model, term: Term, basis: Floats, shown: Flags, confidence: float, seed: int) -> dict[str, ArrayLike]:
    series, columns = model.design.series, model.design.columns(term)
    uncertainty, basis = model.uncertainty.of(columns), basis[shown]
    estimates, errors = basis @ model.coefficients[columns], uncertainty.errors(basis)
    pointwise = critical_value(confidence, uncertainty.df) * errors
    whole = simultaneous_critical_value(basis, uncertainty.covariance, confidence, seed, uncertainty.df) * errors
    block = {"time": series.calendar.labels[series.positions[shown]]}
    block |= Interval.around(estimates, whole).cells("estimate", "band_")
    return block | Interval.around(estimates, pointwise).cells("estimate", "")


def _curve_table(
    design: Design, name: str, title: str, blocks: Sequence[Mapping[str, ArrayLike]], confidence: float, *extra: Column
) -> Table:
    decimals = decimals_for([np.abs(np.asarray(block["estimate"])).max() / 10 for block in blocks], 3)
    columns = [
        design.series.calendar.column(),
        *Column("estimate", "Estimate", decimals=decimals).with_limits(confidence),
        Column("band_lower", "Whole-curve band, lower", decimals=decimals),
        Column("band_upper", "Whole-curve band, upper", decimals=decimals),
        *extra,
    ]
    return Table.of(name, title, "model", columns, blocks)
