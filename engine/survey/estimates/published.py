"""A published table's estimates, smoothed as a survey's own are. Only those of overlapping spans are correlated."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Floats
from engine.common.problems import InputError, Note
from engine.data.dataset import Dataset
from engine.recipe.survey import Survey
from engine.survey.estimates.change_window import chosen_window
from engine.survey.estimates.group_curves import WaveEstimates
from engine.survey.estimates.observed import Observed
from engine.survey.estimates.prevalence import Prevalence, Smoothed
from engine.survey.inputs.measure import Measure
from engine.survey.inputs.predictors import ALL, is_unknown
from engine.survey.inputs.published.table import Estimates, PublishedTable, timeline_of_all
from engine.survey.inputs.timeline import Timeline
from engine.text.phrases import quoted
from engine.text.vocabulary import names_quantiles
from engine.work import Work


class PublishedEstimates(Observed):
    """No reliability rule hides an estimate: the publisher has applied its own, and the rest are public."""

    def __init__(
        self, dataset: Dataset, settings: Survey, confidence: float, work: Work, pooled: Dataset | None
    ) -> None:
        """`pooled` is all regions' data, which fixes the dates of change."""
        self._settings, self._confidence, self._work, self._pooled = settings, confidence, work, pooled
        totals = [(name, factor.total) for name, factor in settings.factors.items()]
        self._key = (dataset.key, settings.outcome, settings.time, settings.published, totals, settings.steps)
        self.table = work.cache.get("published table", self.key, lambda: PublishedTable.of(dataset, settings))

    @property
    def key(self) -> object:
        return self._key

    @property
    def settings(self) -> Survey:
        return self._settings

    @property
    def confidence(self) -> float:
        return self._confidence

    @property
    def timeline(self) -> Timeline:
        return self.table.timeline

    @property
    def measure(self) -> Measure:
        return self.table.measure

    @cached_property
    def window(self) -> tuple[tuple[float, float], tuple[Note, ...]]:
        """By default, the first and last times of the total, if it has two."""
        times, everyone = self.timeline.times, self.table.variables.get(ALL)
        known = times[np.isfinite(everyone.estimate[0])] if everyone else times
        own = replace(self.timeline, times=known) if len(known) > 1 else self.timeline
        if self._pooled is None:
            return chosen_window(self.timeline, self.timeline, own.times, self.settings)
        everywhere = timeline_of_all(self._pooled, self.settings)
        return chosen_window(own, everywhere, everywhere.times, self.settings)

    @cached_property
    def observed(self) -> dict[str, Prevalence]:
        variables = self.table.variables.values()
        smoothed = self._work.cache.get("published curves", self.key, lambda: [*map(self._smooth, variables)])
        found = {}
        for each, curves in zip(variables, smoothed, strict=True):
            neither = np.zeros(len(each.levels), bool)
            reference = None if each.variable == ALL else self._reference(curves)
            found[each.variable] = Prevalence(curves, reference, self.window[0], each.df.tolist(), neither, neither)
        return found

    def _smooth(self, own: Estimates) -> Smoothed:
        self._work.progress()
        estimate, se, levels = np.nan_to_num(own.estimate), np.nan_to_num(own.se), np.arange(len(own.levels))
        covariance = np.zeros(estimate.shape * 2)
        covariance[levels, :, levels] = se[..., None] * self.timeline.overlap() * se[:, None]
        raw = WaveEstimates(self.table.spans, estimate, own.sizes(self.measure), covariance, self.measure)
        none = np.zeros(estimate.shape, bool)
        return Smoothed.hiding(none, none, own.variable, own.levels, raw, self.timeline)

    def population(self, variable: str) -> Floats | None:
        """The sample sizes stand in for it. Without them, only groups that are called quantiles are known."""
        own = self.table.variables[variable]
        if np.isfinite(own.n).any(axis=1).all():
            return np.where(np.isfinite(own.n), own.n, np.nanmean(own.n, axis=1, keepdims=True))
        return np.ones_like(own.n) if any(map(names_quantiles, (variable, *own.levels))) else None

    def _reference(self, curves: Smoothed) -> int:
        """By default the group with most estimates, and of those the most precise, which is as a rule the largest."""
        name, levels, size = curves.variable, curves.levels, curves.curves.raw.size
        if (wanted := self.settings.factors[name].reference) is None:
            return int(
                np.lexsort((size.sum(axis=1), (size > 0).sum(axis=1), [not is_unknown(at) for at in levels]))[-1]
            )
        level = self.table.dataset.find_level(name, wanted, "survey.factors")
        if level not in levels:
            message = (
                f'"{level}", the reference of "{name}", is the total or has no rows of its own. '
                f"Choose one of {quoted(levels, 12)}."
            )
            raise InputError("empty_reference", message, "survey.factors")
        return levels.index(level)
