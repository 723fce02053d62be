"""Direct, observed and adjusted prevalence. No setting of the odds-ratio model moves any of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from engine.common.problems import Note
from engine.recipe.survey import Survey
from engine.survey.estimates.change_window import change_window
from engine.survey.estimates.direct import Ages, Direct, estimate_directly, estimate_overall, everyone
from engine.survey.estimates.group_curves import WaveEstimates
from engine.survey.estimates.observed import Observed
from engine.survey.estimates.predictive_margins import Margins
from engine.survey.estimates.prevalence import Prevalence, Smoothed
from engine.survey.estimates.standard_population import Population
from engine.survey.inputs.measure import Measure
from engine.survey.inputs.predictors import ALL, Predictor
from engine.survey.inputs.spans import Spans
from engine.survey.inputs.timeline import Timeline, calendar_years
from engine.survey.model.by_wave import ByWave
from engine.survey.model.coded import CodedSurvey
from engine.survey.model.selection import Screening

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Percentages(Observed):
    """Each is worked out when first wanted, and cached on what it depends on. Everyone is the first factor."""

    survey: CodedSurvey

    @property
    def key(self) -> object:
        return self._key, self.settings.age_standard, self.settings.reliability

    @property
    def settings(self) -> Survey:
        return self.survey.settings

    @property
    def confidence(self) -> float:
        return self.survey.confidence

    @property
    def timeline(self) -> Timeline:
        return self.survey.records.timeline

    @property
    def measure(self) -> Measure:
        return self.survey.records.measure

    def adjusted_for(self, variable: str) -> list[str]:
        return [name for name in self.survey.records.predictors if name != variable]

    @cached_property
    def factors(self) -> dict[str, Predictor]:
        records = self.survey.records
        return {
            each.name: each for each in (everyone(len(records.response)), *records.predictors.values()) if each.levels
        }

    @cached_property
    def directs(self) -> dict[str, Direct]:
        return self._for_each("survey direct", self._direct_keys, self._direct)

    @cached_property
    def yearly(self) -> dict[str, Direct]:
        """Direct estimates for whole calendar years."""
        times, directs = self.survey.records.sample.timeline.times, self.directs
        years, firsts = np.unique(calendar_years(times), return_index=True)

        def estimate(name: str) -> Direct:
            direct = self._direct(name, spans=Spans(times[firsts], years, np.zeros(0)), finer=directs[name])
            return replace(direct, periods=Timeline(years, "time"))

        return self._for_each("survey yearly", self._direct_keys, estimate)

    @cached_property
    def standardised(self) -> dict[str, Direct]:
        if (ages := self._ages) is None:
            return {}
        keys = {name: self._observed_key(name) for name in self.factors if name != ages.column}
        return self._for_each("survey standardised", keys, partial(self._direct, ages=ages))

    @cached_property
    def window(self) -> tuple[tuple[float, float], tuple[Note, ...]]:
        survey, overall = self.survey, self.directs[ALL]
        if survey.standard is not survey.records:
            key, sample = (survey.pooled.key, survey.settings), survey.standard.sample
            overall = survey.work.cache.get("survey pooled direct", key, lambda: estimate_overall(sample))
        return change_window(survey.records.timeline, survey.standard, overall, survey.settings)

    @cached_property
    def people(self) -> Population:
        return Population.of_survey(self.survey, {})

    @cached_property
    def screening(self) -> Screening:
        survey = self.survey
        return survey.work.cache.get("survey screening", survey.key, lambda: survey.tester.screen(survey.work.progress))

    @cached_property
    def observed(self) -> dict[str, Prevalence]:
        smooth = partial(self.smooth_observed, self.directs | self.standardised)
        return self._each_factor("survey observed", self._observed_key, smooth)

    @cached_property
    def adjusted(self) -> dict[str, Prevalence]:
        smooth = partial(self.smooth_adjusted, self.screening, self.people, self.directs)
        return self._each_factor("survey adjusted", lambda _: (self._key, self.settings.reliability), smooth)

    def _observed_key(self, name: str) -> object:
        survey, settings = self.survey, self.settings
        own = survey.key_of(name), self.factors[name].levels, survey.fitter.steps
        return own, survey.pooled.key, settings.age_standard, settings.reliability

    def _each_factor(
        self, stage: str, key: Callable[[str], object], smooth: Callable[[str], Smoothed]
    ) -> dict[str, Prevalence]:
        smoothed = self._for_each(stage, {name: key(name) for name in self.factors}, smooth)
        return {name: self.prevalence(each) for name, each in smoothed.items()}

    def _for_each(self, stage: str, keys: dict[str, object], compute: Callable[[str], T]) -> dict[str, T]:
        """Side by side, and cached."""

        def compute_all(names: list[str]) -> Iterator[T]:
            for done, each in enumerate(self.survey.fitter.each(compute, names), 1):
                yield each
                self.survey.work.progress(done / len(names))

        return self.survey.work.cache.each(stage, keys, compute_all)

    def smooth_observed(self, directs: dict[str, Direct], name: str) -> Smoothed:
        """From the direct estimates, standardised for age if they can be."""
        survey, levels, timeline = self.survey, self.factors[name].levels, self.survey.records.sample.timeline
        direct, spans = directs[name], Spans.of(timeline, survey.fitter.steps, 1 + len(levels))
        if len(spans) != len(direct.periods):
            direct = self._direct(name, self._ages if name in self.standardised else None, spans, direct)
        rows = [direct.levels.index(level) for level in levels]
        weights_vary = survey.records.sample.has_design and name not in self.standardised
        raw = WaveEstimates.of(direct, rows, spans, weights_vary)
        return Smoothed.of(raw, levels, direct, survey.settings.reliability, timeline)

    def smooth_adjusted(
        self, screening: Screening, people: Population, directs: dict[str, Direct], name: str
    ) -> Smoothed:
        """From the predictive margins of a model in which the factor has a value of its own at each wave.

        Another variable that seems to drift gets a line, or its drift would pass for that of the groups that it marks.
        """
        records, raw = self.survey.records, self._margins(screening, people, name)
        return Smoothed.of(raw, self.factors[name].levels, directs[name], self.settings.reliability, records.timeline)

    def _margins(self, screening: Screening, people: Population, name: str) -> WaveEstimates:
        records, free = self.survey.records, () if name == ALL else (name,)
        found = ByWave.of(self.survey.fitter, screening.constant_model, free, screening.drifting)
        margins = Margins(found.model, found.start, people, found.model.time.at(found.spans.times))
        margin = margins.by_level(name if free else None)
        size = records.weight_by_wave[name] @ found.spans.indicators(records.timeline.times)
        estimate = margin.prevalence + margin.gradient @ found.step
        _, covariance = found.covariances(margin.gradient.reshape(size.size, -1))
        return WaveEstimates(found.spans, estimate, size, covariance.reshape(size.shape * 2), records.measure)

    def prevalence(self, smoothed: Smoothed) -> Prevalence:
        name, records, window, neither = smoothed.variable, self.survey.records, self.window[0], np.zeros(1, bool)
        df = [min(self.survey.fitter.variance.df, records.most_df(name, at)) for at in range(len(smoothed.levels))]
        flags = (neither, neither) if name == ALL else (records.small[name], records.redefined(name, *window))
        return Prevalence(smoothed, self.survey.references.get(name), window, df, *flags)

    @property
    def _direct_keys(self) -> dict[str, object]:
        return {name: self.survey.key_of(name) for name in self.factors}

    @property
    def _key(self) -> object:
        return self.survey.key, self.survey.pooled.key

    @cached_property
    def _ages(self) -> Ages | None:
        survey, standard = self.survey, self.survey.settings.age_standard
        return Ages.of(survey.dataset, survey.records.sample, standard, survey.pooled) if standard else None

    def _direct(
        self, name: str, ages: Ages | None = None, spans: Spans | None = None, finer: Direct | None = None
    ) -> Direct:
        sample = self.survey.records.sample
        factor = next((each for each in sample.predictors if each.name == name), None) or everyone(len(sample.response))
        return estimate_directly(sample, sample.usable, factor, ages, spans, finer)
