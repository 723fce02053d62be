"""How well the carry-over model fits: fitted counts and their parts, residuals, and the paper's five models."""

from collections.abc import Iterator

import numpy as np

from engine.campaign.estimates.outliers import Outlier
from engine.campaign.inputs.series import Series
from engine.campaign.model.cross_validation import FOLDS, Compared
from engine.campaign.model.design import Part
from engine.campaign.model.families import Additive
from engine.campaign.model.regression import Regression
from engine.campaign.report.model_tables import FITTED_FIGURE
from engine.common.arrays import Floats
from engine.fitting.bands import two_sided_p
from engine.results.figures import Figure, Layer
from engine.results.tables import P_VALUE, Column, Table

_PARTS = {"advertising": "Exposures", "background": "Baseline, cycles and controls", "carried": "Carry-over"}
_REASONS = {"gap": "No count", "zeros": "Zero where counts were expected", "wild": "Far from the expected count"}


def fitted_results(regression: Regression) -> Iterator[Table | Figure]:
    design, series = regression.design, regression.design.series

    def mean_from(*parts: Part) -> Floats:
        columns = design.columns_of("baseline", "cycle", "control", *parts)
        return design.means(regression.coefficients * np.isin(np.arange(len(design.owners)), columns))

    background, unexposed, whole = mean_from(), mean_from("carry_over"), mean_from("carry_over", "exposure")
    pearson = np.zeros(len(series))
    pearson[design.rows] = regression.pearson
    modelled = {"fitted": whole, "pearson": pearson, "background": background}
    modelled |= {"carried": unexposed - background, "advertising": whole - unexposed}
    block = {name: np.where(design.rows, values, np.nan) for name, values in modelled.items()}
    columns = [
        series.calendar.column(),
        Column("observed", "Observed", decimals=0),
        Column("fitted", "Fitted", decimals=1),
        *(Column(name, title, decimals=1) for name, title in _PARTS.items()),
        Column("pearson", "Pearson residual"),
    ]
    footnotes = ["The three parts add up to the fitted count. An exposure's later echo is part of the carry-over."]
    if not isinstance(design.family, Additive):
        footnotes.append("The parts multiply in this form, so each is what it adds to those on its right.")
    block |= {"time": series.calendar.labels[series.positions], "observed": series.counts}
    yield Table.of("fitted", "Observed and fitted counts", "model", columns, [block], footnotes)
    yield FITTED_FIGURE
    layers = tuple(Layer("line", "fitted", "time", name, panel=_PARTS[name]) for name in _PARTS if modelled[name].any())
    yield Figure("parts", "What makes up the fitted count", "model", footnotes[0], "", "Count", layers)
    caption = "Observed less fitted, in Poisson standard deviations. Look for runs on one side of zero, and for spikes."
    layers = (Layer("line", "fitted", "time", "pearson"),)
    yield Figure(
        "residuals", "Pearson residuals", "checks", caption, "", "Residual", layers, reference=0, every_value=True
    )


def residual_results(regression: Regression) -> Iterator[Table | Figure]:
    pearson, counts, autocorrelation = regression.pearson, regression.design.counts, regression.autocorrelation
    # The paper's regression on a constant. For a variance of phi times the mean, it estimates phi - 1.
    variance = regression.deviations**2
    excess = ((counts - regression.means) ** 2 - variance - (counts - regression.means)) / variance
    z = excess.mean() / max(excess.std(ddof=1) / np.sqrt(len(excess)), 1e-300)
    rows = [
        {"check": "Mean of the Pearson residuals", "value": pearson.mean()},
        {"check": "Variance of the Pearson residuals", "value": pearson.var(ddof=1)},
        {"check": "Overdispersion: the dispersion less one", "value": excess.mean(), "p_value": two_sided_p(z)},
        {"check": "Autocorrelation at lag 1", "value": autocorrelation.values[0]},
        {"check": "Autocorrelation over the first lags (Ljung-Box)", "p_value": autocorrelation.p_value},
    ]
    columns = [Column("check", "Check", "text"), Column("value", "Value", decimals=3), P_VALUE]
    yield Table.of("residual_checks", "Residual checks", "checks", columns, rows)

    title, (grid, density, normal) = "Density of the Pearson residuals", _density(pearson)
    columns = [Column("residual", "Residual"), Column("density", "Density", decimals=4)]
    columns.append(Column("normal", "Normal curve", decimals=4))
    yield Table.of(
        "residual_density", title, "checks", columns, [{"residual": grid, "density": density, "normal": normal}]
    )
    layers: tuple[Layer, ...] = (
        Layer("line", "residual_density", "residual", "density", "Residuals"),
        Layer("dashed", "residual_density", "residual", "normal", "Normal curve"),
    )
    caption = (
        "The residuals' distribution, beside a normal curve of the same spread. The most extreme are off the plot."
    )
    yield Figure("residual_density", title, "checks", caption, "Residual", "Density", layers)

    title, reach = "Autocorrelation of the residuals", 2 * autocorrelation.noise
    block = {"lag": np.arange(len(autocorrelation.values)) + 1, "correlation": autocorrelation.values}
    columns = [Column("lag", "Lag", "integer"), Column("correlation", "Correlation", decimals=3)]
    columns += [Column("low", "Chance, lower", decimals=3), Column("high", "Chance, upper", decimals=3)]
    yield Table.of("autocorrelation", title, "checks", columns, [{**block, "low": -reach, "high": reach}])
    layers = (
        *(Layer("dashed", "autocorrelation", "lag", limit, "Chance alone") for limit in ("low", "high")),
        Layer("points", "autocorrelation", "lag", "correlation", "Correlation"),
    )
    caption = "Independent residuals fall between the dashed lines about 19 times in 20."
    yield Figure("autocorrelation", title, "checks", caption, "Lag, in periods", "Correlation", layers, reference=0)


def _density(residuals: Floats) -> tuple[Floats, Floats, Floats]:
    """A Gaussian kernel estimate with Silverman's bandwidth, from a fine histogram so that length costs nothing."""
    low, first, third, high = np.quantile(residuals, [0.005, 0.25, 0.75, 0.995], method="nearest")
    spread = max(float(residuals.clip(low, high).std()), 1e-9)
    bandwidth = 0.9 * (min(spread, (third - first) / 1.34) or spread) * len(residuals) ** -0.2
    heights, edges = np.histogram(residuals, 200, (low - 3 * bandwidth, high + 3 * bandwidth))
    grid = (edges[1:] + edges[:-1]) / 2

    def bell(distance: Floats, width: float) -> Floats:
        return np.exp(-((distance / width) ** 2) / 2) / width / np.sqrt(2 * np.pi)

    density = bell(grid[:, None] - grid, max(bandwidth, grid[1] - grid[0])) @ heights / len(residuals)
    return grid, density, bell(grid - residuals.mean(), spread)


def models_table(comparison: list[Compared]) -> Table:
    columns = [
        Column("model", "Model", "integer"),
        Column("description", "Description", "text"),
        Column("edf", "Effective degrees of freedom", decimals=1),
        Column("mse", "Mean square error"),
        Column("held_out_mse", "Out-of-sample error"),
    ]
    footnotes = [
        "All are additive and use the same periods. Models 3 to 5 have this analysis's baseline, lags and controls.",
        f"Error on the fitted periods favours the largest model. Out-of-sample error leaves out each of {FOLDS} sets "
        "of blocks in turn, at the whole fit's smoothing and weights, and is the fairer guide.",
    ]
    rows = [{"model": number, **vars(each)} for number, each in enumerate(comparison, 1)]
    return Table.of("models", "Five models compared", "model", columns, rows, footnotes)


def flagged_table(series: Series, outliers: list[Outlier]) -> Table:
    columns = [
        Column("start", "From", "text"),
        Column("end", "To", "text"),
        Column("reason", "Reason", "text"),
        Column("kind", "Kind", "text"),
        Column("periods", "Periods", "integer"),
        Column("observed", "Observed", decimals=0),
        Column("expected", "Expected", decimals=1),
    ]
    rows = [
        {
            "start": series.calendar.label(series.positions[each.first]),
            "end": series.calendar.label(series.positions[each.last]),
            "reason": _REASONS[each.kind],
            "periods": each.last - each.first + 1,
            **{key: getattr(each, key) for key in ("kind", "observed", "expected")},
        }
        for each in outliers
    ]
    footnote = (
        "The most influential come first. Exclude an outage or an error, and mark a day without service as closed. "
        "Until then, the headline limits how far a wild count can pull it."
    )
    return Table.of("flagged", "Periods to look at", "checks", columns, rows, [footnote])
