"""The designs behind the headline. Each has a rival prior for whatever the data must decide.

adstock:     g(mean[t]) = background[t] + response(adstock(x))[t], with correlated errors
carry-over:  g(mean[t]) = background[t] + response(x[t], x[t - 1]) + alpha(t) f(y[t - 1]), as in the quitline paper
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.campaign.inputs.series import Series
from engine.campaign.model.confounders import (
    baseline,
    curve_priors,
    cycle_drift,
    demand_terms,
    or_negligible,
    season_terms,
)
from engine.campaign.model.design import Design, Part, Specification, Term, cycle_indicators
from engine.campaign.model.families import Additive, QuasiPoisson
from engine.campaign.model.priors import absent, independent
from engine.campaign.model.responses import policy_shapes, response_terms
from engine.campaign.model.surges import surge_terms
from engine.common.arrays import Flags, Floats

_VAGUE = 2.0  # a standard deviation, on the log scale, that the data always outweigh
_LEVEL = 20.0


class Candidates:
    """Builds each term once, for all of the designs."""

    def __init__(self, series: Series, specification: Specification, rows: Flags) -> None:
        self.series, self.specification, self.rows = series, specification, rows
        self.cycles = [values for _, values in cycle_indicators(series, specification.cycles, rows)]
        self.background = [*self._adjustments(), baseline(series, specification, rows)]
        self.background += [
            *season_terms(series),
            *surge_terms(series),
            *demand_terms(series),
            *cycle_drift(series, specification, rows),
        ]
        self._responses: dict[bool, list[Term]] = {}

    def design(self, series: Series, family: QuasiPoisson, carry_over: bool, busy: bool = False) -> Design:
        """`series` may differ from this one's in its counts. If `busy`, a dose adds more in the week's busy periods."""
        if carry_over not in self._responses:
            responses = response_terms(series, self.specification, self.rows, not carry_over)
            self._responses[carry_over] = [or_negligible(series, term) for term in responses]
        terms = [*self.background, *self._responses[carry_over]]
        if isinstance(family, Additive):
            terms = [self._in_counts(term, busy) for term in terms]
        lags = self._carry_over_terms(isinstance(family, Additive)) if carry_over else ()
        return Design(series, family, (*lags, *terms), self.rows)

    @cached_property
    def usual_rates(self) -> Floats:
        """For each open period, the mean rate in its hour of the week, which all of the background scales with."""
        series, calendar = self.series, self.series.calendar
        slots = (
            (24 * calendar.weekdays + calendar.hours)[series.positions] if self.cycles else np.zeros(len(series), int)
        )
        rates = (series.counts / series.population)[self.rows]
        totals, sizes = (np.bincount(slots[self.rows], each, 168) for each in (rates, None))
        return ((totals + rates.mean()) / (sizes + 1))[slots]

    def _in_counts(self, term: Term, busy: bool) -> Term:
        """A dose adds a number of counts. All else, a policy included, is in proportion to the day's level."""
        series, level = self.series, self.usual_rates[:, None]
        if term.exposure and not series.exposures[term.exposure].is_step:
            # The mean while it ran holds its whole effect, however large, so a prior of that size is a vague one.
            doses = np.abs(series.exposures[term.exposure].values[series.positions])
            ran = np.average((series.counts / series.population)[self.rows], weights=doses[self.rows])
            usual = self.usual_rates[self.rows].mean()
            level = np.maximum(ran, usual) * (level / usual if busy else 1)
        shares = term.transform
        transform = (lambda now, earlier: level * shares(now, earlier)) if shares else None
        return replace(term, values=level * term.values, transform=transform)

    def _adjustments(self) -> Iterator[Term]:
        series, calendar = self.series, self.series.calendar
        fixed = list(self.cycles)
        if len(self.specification.cycles) > 1 and "hour" in self.specification.cycles:  # Weekends have other hours.
            fixed.append(np.log(self.usual_rates / self.usual_rates.mean()))
        if calendar.period == "month":  # February is a tenth shorter than January, which no slow wave follows.
            fixed.append(np.log(np.diff(calendar.edges) / np.timedelta64(1, "D") / 30.4)[series.positions])
        for name, values in series.controls.items():
            if name in series.steps:
                step = (values != values[0]) * 1.0
                shapes, priors = policy_shapes(step, self.specification.policies.get(name, "auto"))
                yield Term(name, "control", step[:, None] * shapes, priors=priors)
            elif spread := np.ptp(values[self.rows]):
                fixed.append((values - np.median(values[self.rows])) / spread)
        yield _vague("cycle", [np.ones(len(series)), *fixed], np.append(_LEVEL, np.full(len(fixed), _VAGUE)))

    def _carry_over_terms(self, cycled: bool) -> Iterator[Term]:
        yield _vague("carry_over", [np.ones(len(self.series))], np.ones(1))
        if self.specification.carry_over == "curve":
            columns, roughness = self.series.curve(self.specification.basis_size, self.rows)
            priors = [absent(0.5, columns.shape[1] - 1), *curve_priors(roughness, 0.05, 0.5)]
            yield Term("Carry-over", "carry_over", columns[:, 1:], priors=priors)
        if cycled and self.cycles:
            priors = [absent(0.5, len(self.cycles)), *independent("present", 0.5, np.full(len(self.cycles), 0.4))]
            yield Term("Carry-over", "carry_over", np.column_stack(self.cycles), priors=priors)


def _vague(part: Part, columns: list[Floats], deviations: Floats) -> Term:
    return Term("", part, np.column_stack(columns), priors=independent("present", 1, deviations))
