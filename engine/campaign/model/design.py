"""The columns of a count model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.campaign.inputs.series import Series, lagged
from engine.campaign.model.families import FAMILIES, QuasiPoisson
from engine.campaign.model.priors import Prior, block_of
from engine.campaign.model.transforms import Transform, distributed_lag
from engine.common.arrays import Flags, Floats, Integers
from engine.fitting.averaging import Block
from engine.fitting.smoothing import Penalty
from engine.recipe.counts import PolicyEffect
from engine.timing.calendar import WEEKDAYS

Form = Literal["additive", "multiplicative", "zero_inflated"]
Part = Literal["baseline", "cycle", "season", "new_year", "surge", "demand", "carry_over", "control", "exposure"]

_MOST_WEAR_OUT_SPLINES = 10


@dataclass(frozen=True)
class Specification:
    """The recipe's model, with every default settled."""

    form: Form
    carry_over: Literal["curve", "constant", "none"]
    baseline: Literal["curve", "line", "constant", "none"]
    believed_baseline: Literal["curve", "line", "constant"]  # in the headline
    policies: Mapping[str, PolicyEffect]
    cycles: tuple[str, ...]
    lags: Mapping[str, int]
    varying: tuple[str, ...]
    basis_size: int

    @property
    def family(self) -> QuasiPoisson:
        return FAMILIES[self.form]


@dataclass(frozen=True, eq=False)
class Term:
    """One column, or a curve's [constant, line, bends...]. A carry-over term is still to be multiplied by the lag."""

    name: str
    part: Part
    values: Floats
    roughness: Floats | None = None
    exposure: str = ""
    transform: Transform | None = None
    priors: Sequence[Prior] = ()  # in the headline's designs

    @cached_property
    def block(self) -> Block:
        return block_of(self.priors)


@dataclass(frozen=True, eq=False)
class Design:
    """The columns run over every open period, and `rows` marks those that are fitted."""

    series: Series
    family: QuasiPoisson
    terms: tuple[Term, ...]
    rows: Flags

    @cached_property
    def owners(self) -> Integers:
        """Each column's term."""
        return np.repeat(np.arange(len(self.terms)), [term.values.size // len(self.series) for term in self.terms])

    def columns(self, *terms: Term) -> Integers:
        return np.flatnonzero(np.array([term in terms for term in self.terms], bool)[self.owners])

    def columns_of(self, *parts: Part) -> Integers:
        return self.columns(*(term for term in self.terms if term.part in parts))

    @cached_property
    def carry(self) -> Floats:
        """The carry-over's columns before they are multiplied by the lag."""
        terms = [term.values for term in self.terms if term.part == "carry_over"]
        return self.stacked(terms)

    @cached_property
    def lag_scale(self) -> Floats:
        """Turns the previous count into a rate, so that a change in population is not carried over."""
        return 1 / lagged(self.series.population, 1, self.series.population[0])

    def stacked(self, values: Iterable[Floats]) -> Floats:
        """Terms' values as columns of the predictor."""
        blocks = [np.empty((len(self.series), 0)), *(each.reshape(len(self.series), -1) for each in values)]
        # Stored by columns, which is how it is filled and how the recursions read it.
        matrix = np.empty((len(self.series), sum(each.shape[1] for each in blocks)), order="F")
        np.concatenate(blocks, axis=1, out=matrix)
        return np.multiply(matrix, self.family.population_terms(self.series.population)[0][:, None], out=matrix)

    def means(self, coefficients: Floats) -> Floats:
        return self.family.link.inverse(self.matrix @ coefficients + self.offset)

    @cached_property
    def matrix(self) -> Floats:
        matrix = self.stacked(term.values for term in self.terms)
        lag = self.family.lag_feature(self.series.previous_counts * self.lag_scale)
        if len(columns := self.columns_of("carry_over")):  # They are side by side, and a slice is filled far faster.
            np.multiply(self.carry, lag[:, None], out=matrix[:, columns[0] : columns[-1] + 1])
        return matrix

    def fitted_matrix(self, out: Floats | None = None) -> Floats:
        """A copy of the fitted periods' rows. The mode spares numpy a second copy, which it makes to check bounds."""
        return self.matrix.T.take(np.flatnonzero(self.rows), 1, None if out is None else out.T, "clip").T

    @cached_property
    def offset(self) -> Floats:
        return self.family.population_terms(self.series.population)[1]

    @cached_property
    def counts(self) -> Floats:
        return self.series.counts[self.rows]

    def penalty(self, kept: Integers, extras: int = 0) -> Penalty:
        """For the `kept` columns, and then `extras` unpenalised parameters."""
        roughness, curve = np.zeros(len(self.owners)), np.full(len(self.owners), -1)
        curved = [(term, term.roughness) for term in self.terms if term.roughness is not None and len(term.roughness)]
        for index, (term, bends) in enumerate(curved):
            roughness[self.columns(term)[2:]], curve[self.columns(term)[2:]] = bends, index
        return Penalty(np.append(roughness[kept], np.zeros(extras)), np.append(curve[kept], np.full(extras, -1)))


def fitted_rows(series: Series, specification: Specification) -> Flags:
    """The periods for which everything in the model is known, the lags included."""
    rows = series.observed & series.complete
    if specification.carry_over != "none":
        rows &= np.append(False, series.observed[:-1])
    for name, exposure in series.exposures.items():
        for lag in range(1, specification.lags[name] + 1):
            rows &= lagged(exposure.known[series.positions].astype(float), lag) == 1
    return rows


def carry_over_design(series: Series, specification: Specification, rows: Flags, cycled: bool = True) -> Design:
    """The paper's model. Unless `cycled`, the carry-over is the same on every weekday."""
    terms = list(_background_terms(series, specification, rows))
    if specification.carry_over != "none":
        terms.append(_level_term("Carry-over", "carry_over", specification.carry_over, series, specification, rows))
        if specification.form == "additive" and cycled:
            indicators = cycle_indicators(series, specification.cycles, rows)
            terms += [Term(f"Carry-over: {name}", "carry_over", values) for name, values in indicators]
    for name in series.exposures:
        terms.append(_same_period_term(series, specification, name, rows))
        for lag in range(1, specification.lags[name] + 1):
            terms.append(exposure_term(series, name, distributed_lag(series.positions, lag), f" (lag {lag})"))
    return Design(series, specification.family, tuple(terms), rows)


def _background_terms(series: Series, specification: Specification, rows: Flags) -> Iterator[Term]:
    if specification.baseline != "none":
        yield _level_term("Baseline", "baseline", specification.baseline, series, specification, rows)
    for name, values in (
        *cycle_indicators(series, specification.cycles, rows),
        *_season(series, specification.cycles),
    ):
        yield Term(name, "cycle", values)
    for name, values in series.controls.items():
        yield Term(name, "control", values)


def exposure_term(series: Series, name: str, transform: Transform, suffix: str = "") -> Term:
    exposure = series.exposures[name]
    return Term(name + suffix, "exposure", transform(exposure, exposure), None, name, transform)


def _same_period_term(series: Series, specification: Specification, name: str, rows: Flags) -> Term:
    if name not in specification.varying:
        return exposure_term(series, name, distributed_lag(series.positions, 0))
    columns, roughness = wear_out_curve(series, specification, name, rows)
    term = exposure_term(series, name, lambda now, _: now.values[series.positions, None] * columns)
    return replace(term, roughness=roughness)


def active_rows(series: Series, name: str, rows: Flags) -> Flags:
    return rows & (series.exposures[name].values[series.positions] != 0)


def wear_out_curve(series: Series, specification: Specification, name: str, rows: Flags) -> tuple[Floats, Floats]:
    return series.curve(min(specification.basis_size, _MOST_WEAR_OUT_SPLINES), active_rows(series, name, rows))


def _level_term(name: str, part: Part, shape: str, series: Series, specification: Specification, rows: Flags) -> Term:
    if shape == "constant":
        return Term(name, part, np.ones(len(series)))
    columns, roughness = series.curve(specification.basis_size, rows)
    return Term(name, part, columns[:, :2]) if shape == "line" else Term(name, part, columns, roughness)


def cycle_indicators(series: Series, cycles: Sequence[str], rows: Flags) -> Iterator[tuple[str, Floats]]:
    """The references are Sunday and midnight or, if they are closed, the first open day and hour."""
    if "weekday" in cycles:
        days = series.calendar.weekdays[series.positions]
        present = np.unique(days[rows])
        for day in present[:-1] if 6 in present else present[1:]:
            yield WEEKDAYS[day], (days == day).astype(float)
    if "hour" in cycles:
        hours = series.calendar.hours[series.positions]
        for hour in np.unique(hours[rows])[1:]:
            yield f"{hour:02}:00", (hours == hour).astype(float)


def _season(series: Series, cycles: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    if "season" not in cycles:
        return
    calendar = series.calendar
    angle = 2 * np.pi * (calendar.first / calendar.step + series.positions) / calendar.per_year
    for harmonic in range(1, min(3, int(calendar.per_year // 6) or 1) + 1):
        yield f"Season: sine {harmonic}", np.sin(harmonic * angle)
        yield f"Season: cosine {harmonic}", np.cos(harmonic * angle)
    if calendar.period == "month":  # February is a tenth shorter than January, which no slow wave follows.
        days = np.diff(calendar.edges) / np.timedelta64(1, "D")
        yield "Season: days in the month", days[series.positions] - 365.25 / 12
