"""Where the data can speak for each group. No curve is drawn anywhere else."""

from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.common.problems import InputError, Note
from engine.common.stretches import runs
from engine.fitting.bands import standard_errors
from engine.survey.inputs.predictors import Predictor
from engine.survey.inputs.timeline import Timeline
from engine.survey.model.fitter import LogisticFit, term_title
from engine.survey.model.logistic import TREND
from engine.text.phrases import listed, quoted

_MORE_THAN_CHANCE = 10  # respondents that a group's share would have given it in a run of waves without any
_SHORT_OVERHANG = 0.1  # of its own span: how far a curve may run beyond a group's first or last respondent
USELESS_ERROR = 3  # in log odds, where an interval spans a factor of 100,000
_FEW_CLUSTERS = 8
RUNAWAY_STEP = 0.25  # in log odds. At separation, Newton's steps stay near 1 while the deviance stops falling.


@dataclass(frozen=True, eq=False)
class Support:
    timeline: Timeline
    covered: dict[str, Flags]  # for each factor, levels by waves
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, fitted: LogisticFit, covariance: Floats) -> "Support":
        records = fitted.model.records
        covered, notes = {}, []
        for name, factor in records.factors.items():
            covered[name] = present_at(records.respondents_by_wave[name], records.timeline)
            notes += _absence_notes(name, factor.levels, covered[name], records.timeline)
            if name in fitted.model.varying:
                vague = _vague(fitted, covariance, name, covered[name])
                covered[name] &= ~vague
                problem = "there are too few respondents or events to draw the whole curve of"
                notes += _merge_notes("thin_group", factor, problem, vague.sum(axis=1) > 0)
            if name in records.clusters:
                problem = f"intervals are rough, or missing, because under {_FEW_CLUSTERS} clusters hold"
                notes += _merge_notes("group_in_few_clusters", factor, problem, records.clusters[name] < _FEW_CLUSTERS)
        for name, level in _separated_levels(fitted):
            covered[name][level] = False
            message = (
                f'In "{name}", the events of "{records.predictors[name].levels[level]}" all fall at one end of the '
                "period, so its trend cannot be estimated and is not shown. Merge it with another group."
            )
            notes.append(Note("separation", message, "survey.varying", "warning"))
        return cls(records.timeline, covered, tuple(notes))

    def at(self, times: Floats, name: str, *levels: int) -> Flags:
        """Whether all of `levels` have data at each time, or on both sides of it."""
        if name not in self.covered:
            return np.ones(len(times), bool)
        return np.interp(times, self.timeline.times, self.covered[name][list(levels)].all(axis=0)) > 1 - 1e-6


def present_at(respondents: Floats, timeline: Timeline) -> Flags:
    """A small group misses some waves by chance, and keeps its curve there."""
    totals = respondents.sum(axis=0)
    present = respondents > 0
    for level in np.flatnonzero(respondents.any(axis=1)):
        run = present[level].cumsum()
        expected = np.bincount(run, ~present[level] * totals) * respondents[level].sum() / totals.sum()
        first, last = timeline.times[present[level]][[0, -1]]
        overhang = np.maximum(first - timeline.times, timeline.times - last)
        present[level] |= (expected[run] < _MORE_THAN_CHANCE) & (overhang <= _SHORT_OVERHANG * (last - first))
    return present


def _vague(fitted: LogisticFit, covariance: Floats, name: str, covered: Flags) -> Flags:
    """Levels by waves: where a level's odds against the largest level's are as good as unknown."""
    model, largest = fitted.model, fitted.model.records.shares(name).argmax()
    basis, features = model.time.at(model.records.timeline.times), np.eye(len(model.curves))[model.features_of[name]]
    features -= features[largest]
    errors = np.empty(covered.shape)
    for level, own in enumerate(features):
        matrix = model.contrast(np.zeros(0), own)
        used = np.flatnonzero(matrix.any(axis=0))
        errors[level] = standard_errors(basis @ matrix[:, used], covariance[np.ix_(used, used)])
    return (errors > USELESS_ERROR) & covered & covered[largest]


def _merge_notes(code: str, factor: Predictor, problem: str, flagged: Flags) -> list[Note]:
    message = f'In "{factor.name}", {problem} {quoted(np.array(factor.levels)[flagged])}. Merge small groups.'
    return [Note(code, message, factor.setting, "warning")] if flagged.any() else []


def _absence_notes(name: str, levels: tuple[str, ...], covered: Flags, timeline: Timeline) -> list[Note]:
    absent = np.flatnonzero(~covered.all(axis=1)).tolist()
    if not absent:
        return []

    def when(level: int) -> str:
        spans = (dict.fromkeys(timeline.label(timeline.times[end]) for end in run) for run in runs(~covered[level]))
        return listed((" to ".join(span) for span in spans), 3)

    groups = listed(f"{quoted([levels[level]])} ({when(level)})" for level in absent)
    message = (
        f'"{name}" has no respondents in {groups}. No curve is drawn there. '
        "If they were then counted under another group, that group's curve is affected too: merge the two."
    )
    return [Note("absent_group", message, "survey.factors", "warning")]


def _separated_levels(fitted: LogisticFit) -> list[tuple[str, int]]:
    """Small varying groups whose slope is running off to infinity. Any other separation stops the analysis."""
    model, step = fitted.model, fitted.fit.solution.step
    if fitted.fit.converged and np.abs(step).max() < RUNAWAY_STEP / 10:
        return []
    running = np.abs(model.matrix.predict(step)) > RUNAWAY_STEP
    separated = []
    for name in model.form.varying:
        predictor = model.records.predictors[name]
        if predictor.is_factor:
            shares = np.bincount(predictor.codes, running) / np.bincount(predictor.codes)
            levels = np.flatnonzero(shares > 0.3)
            if len(levels) < predictor.size - 1:
                separated += [(name, int(level)) for level in levels]
                running &= ~np.isin(predictor.codes, levels)
    if running.any() or not fitted.fit.converged:
        size = np.abs(step if running.any() else fitted.fit.coefficients)
        names = dict.fromkeys(model.labels[column][0] for column in np.flatnonzero(size > size.max() / 4))
        culprits = listed(term_title(name) for name in names if name != TREND) or "time"
        raise InputError(
            "separation",
            f"The fit does not settle, because for some respondents the outcome follows perfectly from {culprits}. "
            "Merge small groups, or take out a variable that is itself a result of the outcome.",
            "survey.factors",
        )
    return separated
