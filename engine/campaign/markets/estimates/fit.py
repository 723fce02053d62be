"""A scenario's extra counts under all of the markets' fits together: over stretches of time, or by market.

A scenario is stated for the total. Each market's doses are rescaled as the total's are.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import ModelSums, Summed, Sums, model_sums
from engine.campaign.inputs.series import Series
from engine.campaign.markets.estimates.changes import Changed
from engine.campaign.markets.estimates.estimation import Fits, log_ratios, market_shares
from engine.campaign.markets.inputs.panel import Panel
from engine.campaign.model.averaged import MixedModel
from engine.common.arrays import Floats


@dataclass(frozen=True, eq=False)
class JoinedSums(ModelSums):
    """The model's own gradients are followed by loadings on independent standard normals, from the other fits."""

    @cached_property
    def components(self) -> tuple[Floats, Floats, Floats]:
        own, loadings = np.split(self.gradients, [len(self.model.coefficients)], axis=1)
        alone = ModelSums(self.model, self.weight, self.expected, self.extra, own, self.headroom)
        weights, shifts, errors = alone.components
        return weights, shifts, np.hypot(errors, np.linalg.norm(loadings, axis=1))


@dataclass(frozen=True, eq=False)
class _Share:
    """What one kind of fit adds to each of some sums, and its gradients or loadings."""

    extra: Floats
    slopes: Floats


@dataclass(frozen=True, eq=False)
class MarketFit:
    """With `only_in_force`, the expected counts are those of the markets and periods in which a policy applied."""

    panel: Panel
    fits: Fits
    only_in_force: bool = False

    @property
    def series(self) -> Series:
        return self.panel.total

    @property
    def hidden_counts(self) -> Floats:
        """None: the means already hold what each period brought."""
        return np.zeros(len(self.series))

    @cached_property
    def means(self) -> Floats:
        return self.fits.contrast.means * self.panel.observed

    def sums(self, scenario: Scenario, summed: Summed) -> Sums:
        changed, left = self._instead(scenario)
        local = _Share(
            summed((self.means - left).sum(axis=1), 1.0), summed(changed.gradients(left, by_market=False), 1.0)
        )
        matched = []
        for name, match in self.fits.matches.items():
            lost = 1 - self._scales(scenario, name)[self.series.positions] if name in scenario.exposures else 0.0
            matched.append(
                _Share(summed(self.matched_extra(name).sum(axis=1), lost), summed(match.errors_by_period, lost))
            )
        remaining = left.sum(axis=1) / np.maximum(self.means.sum(axis=1), 1e-300)
        expected = summed(self._expected(scenario).sum(axis=1), 1.0)
        return self._joined(scenario, expected, local, matched, lambda values, scale: summed(values, scale * remaining))

    def by_market(self, names: tuple[str, ...]) -> Sums:
        """What these exposures brought in each market. What ran everywhere is shared out by size and deviation."""
        scenario = Scenario.scaled(self.series, names)
        changed, left = self._instead(scenario)
        gradients = changed.gradients(left, by_market=True)
        departures = self._departures(names, left)
        extra = (self.means - left).sum(axis=0) + departures @ self.fits.contrast.model.coefficients
        matched = []
        for name, match in self.fits.matches.items():
            loadings = np.zeros((len(extra), match.errors_by_market.shape[1]))
            loadings[match.treated] = match.errors_by_market * (name in names)
            matched.append(_Share(self.matched_extra(name).sum(axis=0) * (name in names), loadings))
        shares = left.T / np.maximum(self.means.sum(axis=1), 1e-300)
        expected, local = self._expected(scenario).sum(axis=0), _Share(extra, gradients + departures)
        return self._joined(scenario, expected, local, matched, lambda values, scale: shares * scale @ values)

    def without(self, names: tuple[str, ...]) -> Floats:
        """The expected counts of each period and market without these exposures, of which none has controls."""
        scenario = Scenario.scaled(self.series, names)
        left = self._instead(scenario)[1]
        left -= sum(self._departure(name, left) for name in names if self.panel.bases[name] == "total")
        return left * np.exp(-log_ratios(self.fits.overall, scenario))[:, None] if self.fits.overall else left

    def matched_extra(self, name: str) -> Floats:
        match, extra = self.fits.matches[name], np.zeros(self.means.shape)
        extra[:, match.treated] = np.where(match.in_force, self.panel.counts[:, match.treated] - match.without, 0)
        return extra

    def _expected(self, scenario: Scenario) -> Floats:
        names = list(scenario.exposures)
        matched = all(name in self.fits.matches for name in names)
        if not (names and (matched or self.only_in_force)):
            return self.means
        in_force = np.any([self.panel.exposures[name].amounts[self.series.positions] for name in names], axis=0)
        return (np.nan_to_num(self.panel.counts) if matched else self.means) * in_force

    def _scales(self, scenario: Scenario, name: str) -> Floats:
        own, other = self.series.exposures[name].values, scenario.exposures[name].values
        return np.divide(other, own, out=np.full(len(own), other @ own / (own @ own)), where=own != 0)

    def _instead(self, scenario: Scenario) -> tuple[Changed, Floats]:
        """The terms under the scenario, and the expected counts that they leave."""
        columns: dict[str, Floats | None] = {}
        for name in (name for name in scenario.exposures if self.panel.bases[name] == "contrast"):
            piece, scales, columns[name] = self.fits.contrast.piece(name), self._scales(scenario, name), None
            if scales.any() or scenario.same_period:
                assert piece.term.transform
                own = self.panel.exposures[name].doses
                other = replace(own, values=own.values * scales[:, None])
                columns[name] = piece.term.transform(other, own if scenario.same_period else other).reshape(
                    piece.values.shape
                )
        changed = Changed(self.fits.contrast, columns)
        return changed, self.means * np.exp(-changed.difference)

    def _departures(self, names: tuple[str, ...], left: Floats) -> Floats:
        """Markets by coefficients: how the deviations move counts between markets, leaving the total as it is."""
        departures = np.zeros((left.shape[1], len(self.fits.contrast.model.coefficients)))
        for piece in (self.fits.contrast.piece(name) for name in names if self.panel.bases[name] == "total"):
            pulls, shares = left * (piece.values @ piece.direction), market_shares(left)
            departures[:, piece.deviations] = (np.diag(pulls.sum(axis=0)) - pulls.T @ shares)[:, piece.markets]
        return departures

    def _departure(self, name: str, left: Floats) -> Floats:
        effect = self.fits.contrast.effects.own[name]
        return left * (effect - (market_shares(left) * effect).sum(axis=1, keepdims=True))

    def _joined(
        self, scenario: Scenario, expected: Floats, local: _Share, matched: list[_Share], summed: Summed
    ) -> Sums:
        """`summed` adds up what the total's own models find."""
        fits, extra = self.fits, local.extra + sum(share.extra for share in matched)
        df = min((match.df for name, match in fits.matches.items() if name in scenario.exposures), default=np.inf)

        def part(model: MixedModel, weight: float, extra: Floats, slopes: list[Floats]) -> ModelSums:
            model = replace(model, uncertainty=replace(model.uncertainty, df=min(model.uncertainty.df, df)))
            gradients = np.hstack([*slopes, *(share.slopes for share in matched)])
            return JoinedSums(model, weight, expected, extra, gradients, np.maximum(expected - extra, 1e-100))

        if not fits.overall:
            return Sums((part(fits.contrast.model, 1.0, extra, [local.slopes]),))
        parts = []
        for model, weight in zip(fits.overall.models, fits.overall.weights, strict=True):
            if weight:
                own = model_sums(model, weight, scenario, summed)
                loadings = (local.slopes + own.gradients @ fits.leaks[model]) @ fits.root
                parts.append(part(model, weight, extra + own.extra, [own.gradients, loadings]))
        return Sums(tuple(parts))
