"""What the markets with a policy would have done without it, from those that never had it.

Each gets its own weights for the controls, which are not negative, add up to 1, and match its path before the policy
(Abadie, Diamond and Hainmueller 2010), with the ridge of Arkhangelsky et al. (2021). What gap is left is carried
forward as its best linear prediction under the markets' errors. The weights see only earlier periods, so that
prediction's error is the estimate's error, however closely they fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from engine.campaign.markets.inputs.panel import Panel
from engine.campaign.markets.model.contrast import Contrast
from engine.campaign.markets.model.errors import Errors
from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError
from engine.fitting.matrices import covariance_root, factorise, solve
from engine.work import Work

_MOST_DRAWS, _FEWEST_DRAWS, _MOST_DRAWN = 800, 200, 10_000_000
_LEAST_OVERLAP = 0.8  # of a market's periods, that a control must have counts for
_DF_PER_MARKET = 4  # Each market shows only a few slow swings, and those make up most of the error.
_SUM_TO_ONE = 1e4  # the weight of that equation, relative to the others


@dataclass(frozen=True, eq=False)
class Match:
    """`errors` are draws of the error in `without`, over the square root of their number."""

    treated: Integers
    in_force: Flags  # periods by treated markets, where there is a count
    without: Floats  # the same. Before the policy, it is the weighted controls alone.
    weights: Floats  # treated markets by all markets
    errors_by_period: Floats
    errors_by_market: Floats
    df: float


def match_controls(panel: Panel, contrast: Contrast, name: str, work: Work) -> Match:
    activity = panel.exposures[name]
    treated, running = np.flatnonzero(activity.reached), activity.amounts[panel.total.positions] != 0
    # Advertising and populations are taken out of every market's counts, and put back in the end.
    factors = panel.populations * np.exp(contrast.effects.log_ratio - contrast.effects.own[name])
    rates, smooth = np.where(panel.observed, contrast.counts, contrast.means) / factors, contrast.means / factors
    draws = _draws(contrast, name, work)

    without, weights = np.full((len(rates), len(treated)), np.nan), np.zeros((len(treated), len(panel.markets)))
    by_period, by_market = np.zeros((len(rates), draws.shape[2])), np.zeros((len(treated), draws.shape[2]))
    for index, place in enumerate(treated.tolist()):
        work.progress()
        usable = panel.observed[:, place] & (smooth[:, place] > 0)
        before = np.flatnonzero(usable & (panel.total.positions < activity.starts[place]))
        during = np.flatnonzero(usable & running[:, place])
        if not len(during):
            continue
        controls = _controls(panel, name, place, before, during)
        levels = smooth[before].mean(axis=0)
        scaled, steady = (each[:, controls] * levels[place] / levels[controls] for each in (rates, smooth))
        noise = np.array([np.median(contrast.errors[each].own[before]) for each in controls])
        noise += [contrast.errors[each].lingering * (1 - contrast.errors[each].persistence) for each in controls]
        ridges = np.sqrt(len(treated) * len(during)) * len(before) * noise
        yardstick = steady[before].mean(axis=1)
        shares = _weights(scaled[before] / yardstick[:, None], rates[before, place] / yardstick, ridges)
        weights[index, controls] = shares
        matched, level = scaled @ shares, steady @ shares

        contrasted = np.eye(len(panel.markets))[place] - weights[index]
        carrying = _carrying(_of_gap(contrast.errors, contrasted), before, during)
        gap = carrying @ ((rates[:, place] - matched)[before] / level[before])
        matched[during] = np.maximum(matched[during] + level[during] * gap, 0)
        without[:, index] = matched * factors[:, place]
        gaps = np.tensordot(contrasted, draws, 1)
        size = level[during] * np.maximum(1 + gap, 0.1) * factors[during, place]
        missed = size[:, None] * (gaps[during] - carrying @ gaps[before]) / np.sqrt(draws.shape[2])
        by_period[during] += missed
        by_market[index] = missed.sum(axis=0)
    in_force = (running & panel.observed)[:, treated] & ~np.isnan(without)
    return Match(treated, in_force, without, weights, by_period, by_market, 2 + _DF_PER_MARKET * (len(levels) - 1))


def _controls(panel: Panel, name: str, place: int, before: Integers, during: Integers) -> Integers:
    overlaps = [panel.observed[periods].mean(axis=0) >= _LEAST_OVERLAP for periods in (before, during)]
    if not (suitable := ~panel.exposures[name].reached & overlaps[0] & overlaps[1]).any():
        raise InputError(
            "no_controls",
            f'No market without "{name}" has counts for most of the periods of "{panel.markets[place]}", before and '
            "during it. Filter to the dates that they share, or add a market that does.",
            "counts.markets",
        )
    return np.flatnonzero(suitable)


def _weights(controls: Floats, target: Floats, ridges: Floats) -> Floats:
    """Minimises |controls w - target|^2 + sum of ridges w^2, over weights that are not negative and add up to 1."""
    rows = np.vstack([controls - target[:, None], np.diag(np.sqrt(ridges))])
    rows = np.vstack([rows / np.linalg.norm(rows, axis=0).min(), np.full(len(ridges), _SUM_TO_ONE)])
    weights: Floats = optimize.nnls(rows, np.append(np.zeros(len(rows) - 1), _SUM_TO_ONE), maxiter=50 * len(ridges))[0]
    return weights / weights.sum()


def _of_gap(errors: list[Errors], contrasted: Floats) -> Errors:
    """Of a weighted sum of independent markets, whose roots differ only in their sizes."""
    squares = contrasted**2
    roots = np.sqrt(np.tensordot(squares, [each.roots**2 for each in errors], 1)) * np.sign(errors[0].roots)
    own, lingering = squares @ [each.own for each in errors], squares @ [each.lingering for each in errors]
    return Errors(own, float(lingering), errors[0].persistence, roots)


def _carrying(errors: Errors, before: Integers, during: Integers) -> Floats:
    """Takes earlier errors to their best linear prediction of later ones."""
    return solve(factorise(errors.covariance(before, before)), errors.covariance(before, during)).T


def _draws(contrast: Contrast, name: str, work: Work) -> Floats:
    """Markets by periods by draws: each market's errors, and those of the other effects that were taken out."""
    random, covariance = np.random.default_rng(0), contrast.model.uncertainty.covariance
    count = int(np.clip(_MOST_DRAWN // contrast.means.size, _FEWEST_DRAWS, _MOST_DRAWS))
    draws = np.empty((len(contrast.errors), len(contrast.means), count))
    for own, errors in zip(draws, contrast.errors, strict=True):
        work.progress()
        own[:] = errors.draws(random, count)
    if len(contrast.pieces) > 1:
        slips = covariance_root(covariance) @ random.standard_normal((len(covariance), count))
        slips[contrast.piece(name).columns] = slips[contrast.piece(name).deviations] = 0
        draws += contrast.effects.linear(contrast.pieces, slips).swapaxes(0, 1)
    return draws
