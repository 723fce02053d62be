"""Compares the markets within each period, so that nothing which all of them felt can pass for an effect.

    log mean[t, m] = period[t] + log ratio of the terms[t, m] + errors[t, m]

Each period's effect is free. The markets' deviations from a common response have a prior that pools them as far
as the data allow. The working linear model is that of one series (Breslow and Clayton 1993). The periods and the
errors are integrated out, which leaves a small system to average over the terms' priors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.campaign.markets.inputs.building import period_levels
from engine.campaign.markets.inputs.panel import Panel
from engine.campaign.markets.model.effects import Effects, Piece, pieces_of, synergy_column
from engine.campaign.markets.model.errors import Errors, Precision, Sizes, estimate_sizes, own_patterns, slow_curves
from engine.campaign.markets.model.pooling import SPREADS, pooled_average
from engine.campaign.model.averaged import MixedModel, winsorised
from engine.campaign.model.design import Design, Term
from engine.campaign.model.families import QuasiPoisson
from engine.campaign.model.hac import Uncertainty
from engine.campaign.model.priors import absent, block_of, independent
from engine.common.arrays import Flags, Floats
from engine.common.problems import InputError
from engine.fitting.averaging import Average
from engine.fitting.matrices import factorise, solve
from engine.work import Work

_SYNERGY = block_of([absent(0.5, 1), *independent("present", 0.5, np.array([0.7]))])
_PARTICLES, _PILOT_PARTICLES = 108, 6
_FEWEST_PILOTS, _MOST_PILOTS = 2, 8
_SETTLED = 0.05  # the root mean square change in the log means
_FEWEST_COMPARISONS = 8
_COMPARISONS_PER_DF = 6  # The errors' sizes rest on far fewer independent pieces than there are counts.


@dataclass(frozen=True, eq=False)
class Contrast:
    """Arrays are periods by markets."""

    model: MixedModel
    pieces: tuple[Piece, ...]
    effects: Effects
    counts: Floats  # with wild ones pulled in
    means: Floats  # also where there is no count
    errors: list[Errors]

    def piece(self, name: str) -> Piece:
        return next(piece for piece in self.pieces if piece.term.name == name)

    @property
    def spread(self) -> float:
        """How far the markets' effects differ, as a share of the common one."""
        found = self.model.average
        return float(found.weights @ SPREADS[found.picks[:, 0]])


@dataclass(frozen=True, eq=False)
class _Working:
    rows: Flags
    offset: Floats
    counts: Floats
    means: Floats
    response: Floats
    sizes: Sizes
    shared: Floats  # each period's effect, about its average
    effects: Effects  # where the log ratio is made linear
    intercept: Floats | float  # of that line


def fit_contrast(panel: Panel, terms: Sequence[Term], work: Work) -> Contrast:
    pieces = pieces_of(panel, terms)
    working = _start(panel, pieces)
    df = _comparisons(working.rows)
    if df < _FEWEST_COMPARISONS:
        raise InputError(
            "too_short",
            f"The markets have counts for too few of the same {panel.total.calendar.period}s to be compared. Add data.",
            "counts.time",
        )
    for done in range(1, _MOST_PILOTS + 1):
        earlier = working.means
        found, means, residuals, shared, _ = _solved(panel, pieces, working, _PILOT_PARTICLES, work)
        effects = Effects.of(pieces, found.mean)
        intercept = effects.log_ratio - effects.linear(pieces, found.mean)
        working = replace(_about(panel, working, means, residuals), shared=shared, effects=effects, intercept=intercept)
        pieces = [replace(piece, direction=_direction(piece, found)) for piece in pieces]
        change = np.average(np.log(means / earlier) ** 2, weights=means * working.rows)
        if done >= _FEWEST_PILOTS and np.sqrt(change) < _SETTLED:
            break
    found, means, _, _, errors = _solved(panel, pieces, working, _PARTICLES, work)
    covariance = found.within + found.between
    design = Design(panel.total, QuasiPoisson(), tuple(terms), panel.total.observed)
    model = MixedModel(design, found.mean, Uncertainty(covariance, (covariance,), 2 + df / _COMPARISONS_PER_DF), found)
    busy = np.nansum(panel.counts, axis=1, keepdims=True) > 0
    return Contrast(model, tuple(pieces), Effects.of(pieces, found.mean), working.counts, means * busy, errors)


def _comparisons(rows: Flags) -> int:
    return int(rows.sum() - rows.any(axis=1).sum() - rows.any(axis=0).sum() + 1)


def _direction(piece: Piece, found: Average) -> Floats:
    """The common response, at the root mean square of its size, so that a doubtful one can still differ by market."""
    columns = piece.term.values
    products, mean = columns.T @ columns, found.mean[piece.columns]
    doubt = (products * (found.within + found.between)[np.ix_(piece.columns, piece.columns)]).sum()
    return mean * np.sqrt(1 + doubt / max(mean @ products @ mean, 1e-300))


def _start(panel: Panel, pieces: Sequence[Piece]) -> _Working:
    """From the logs of the counts, which no wild count can bend. A period with no counts at all compares nothing."""
    counts, usual = np.nan_to_num(panel.counts), panel.sizes * panel.populations
    levels = period_levels(panel.counts / panel.populations, panel.sizes)
    rows = panel.observed & (levels > 0)[:, None]
    means = usual * np.where(levels > 0, levels, 1)[:, None]
    padding = 0.05 * means + 0.5 * np.minimum(usual, 1) * (counts.min(axis=0, where=rows, initial=np.inf) == 0)
    residuals = np.log((counts + padding) / (means + padding))
    shared = np.log(np.where(levels > 0, levels, 1))
    sizes = Sizes.guessed(residuals, means, rows)
    response, effects = residuals + shared[:, None], Effects.of(pieces, np.zeros(_width(pieces)))
    return _Working(rows, np.log(usual), counts, means, response, sizes, shared - shared.mean(), effects, 0.0)


def _width(pieces: Sequence[Piece]) -> int:
    return synergy_column(pieces) + 1 + sum(len(piece.markets) for piece in pieces)


def _about(panel: Panel, earlier: _Working, means: Floats, residuals: Floats) -> _Working:
    rows, counts = earlier.rows, np.nan_to_num(panel.counts)
    for place, own in enumerate(rows.T):
        counts[own, place] = winsorised(counts[own, place], means[own, place])
    response = np.log(means) - earlier.offset + (counts - means) / means
    compared = rows & (rows.sum(axis=1, keepdims=True) > 1)
    sizes = estimate_sizes(residuals + response - earlier.response, means, compared, earlier.sizes)
    return replace(earlier, counts=counts, means=means, response=response, sizes=sizes)


def _solved(
    panel: Panel, pieces: Sequence[Piece], working: _Working, particles: int, work: Work
) -> tuple[Average, Floats, Floats, Floats, list[Errors]]:
    """The average; the means; the residuals, with each market's slow curves left in; the periods; and the errors."""
    rows = working.rows
    errors = working.sizes.errors(working.means, rows, own_patterns(panel.total, working.shared))
    precisions = [Precision(each, np.flatnonzero(own)) for each, own in zip(errors, rows.T, strict=True)]
    products, by_period = _products(pieces, working, precisions, work)
    blocks = [*(piece.term.block for piece in pieces), _SYNERGY]
    found = pooled_average(products, blocks, _comparisons(rows), particles, work)

    shared = by_period @ np.append(-found.mean, 1)
    fitted = shared[:, None] + working.intercept + working.effects.linear(pieces, found.mean)
    residuals, slow = working.response - fitted, slow_curves(len(rows)).shape[1]
    for place, precision in enumerate(precisions):
        periods, own = precision.periods, precision.errors
        weighed = precision.times(residuals[periods, place, None])[:, 0]
        loadings = weighed @ own.roots[periods]
        fitted[:, place] += own.roots @ loadings
        fitted[periods, place] = working.response[periods, place] - own.own[periods] * weighed
        residuals[:, place] -= own.roots[:, slow:] @ loadings[slow:]
    usual, most = np.exp(working.offset), np.nanmax(panel.counts, axis=0)
    means = (usual * np.exp(fitted.clip(-30, 30))).clip(1e-3 * usual, 2 * most)
    busy = rows.any(axis=1)
    return found, means, residuals, (shared - shared[busy].mean()) * busy, errors


def _products(
    pieces: Sequence[Piece], working: _Working, precisions: Sequence[Precision], work: Work
) -> tuple[Floats, Floats]:
    """[X z]' V^-1 [X z] with the periods' effects integrated out, and those effects for each column of [X z]."""
    response, effects = working.response - working.intercept, working.effects
    length, width = len(response), _width(pieces) + 1
    products, crossed, periods_own = np.zeros((width, width)), np.zeros((length, width)), np.zeros((length, length))
    for place, precision in enumerate(precisions):
        work.progress()
        periods = precision.periods
        values = [
            piece.values[periods, place] * effects.slopes[piece.term.name][periods, place, None] for piece in pieces
        ]
        along = [each @ piece.direction for each, piece in zip(values, pieces, strict=True) if place in piece.markets]
        columns = np.column_stack([*values, *along, effects.overlap[periods, place], response[periods, place]])
        deviations = [piece.deviations[piece.markets == place] for piece in pieces]
        places = np.concatenate(
            [*(piece.columns for piece in pieces), *deviations, [synergy_column(pieces), width - 1]]
        )
        inverse = precision.times(np.eye(len(periods)))
        weighed = inverse @ columns
        products[np.ix_(places, places)] += columns.T @ weighed
        crossed[np.ix_(periods, places)] += weighed
        periods_own[np.s_[:, :] if len(periods) == length else np.ix_(periods, periods)] += inverse
    # A faint prior holds the periods that have no counts at zero.
    by_period = solve(factorise(periods_own, 1e-4), crossed)
    return products - crossed.T @ by_period, by_period
