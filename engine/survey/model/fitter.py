"""Fits survey models to one set of records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.common.arrays import Floats
from engine.common.parallel import Answer, Item, side_by_side
from engine.common.problems import InputError
from engine.fitting.aliasing import aliased_columns
from engine.fitting.basis import CurveBasis
from engine.fitting.matrices import factorise, invert, product
from engine.fitting.penalised import TOLERANCE, Fit, fit_penalised
from engine.survey.inputs.records import Records
from engine.survey.inputs.spans import Spans
from engine.survey.model.logistic import TREND, LogisticModel, ModelForm, Pass, patterns_of
from engine.survey.model.patterns import Patterns, TermName
from engine.survey.model.time_terms import CONSTANT, LINE, TimeBasis
from engine.survey.model.variance import TaylorVariance, Variance
from engine.text.phrases import listed

FEW_WAVES = 5  # With no more than these, a smoothed trend can leave a bend that passes for drift.
MOST_COEFFICIENTS = 3000
# For fits that only fill a line of the table of models. It stops when the last step, which is still taken, moves the
# log odds by about 0.02, where the deviance is as good as quadratic.
ROUGHLY = 1e-4
_COMFORTABLE_COEFFICIENTS = 600
_MOST_FEATURES_SIDE_BY_SIDE = 600


@dataclass(frozen=True, eq=False)
class LogisticFit:
    model: LogisticModel
    fit: Fit

    @property
    def edf(self) -> float:
        return float(self.fit.edf.sum())

    @property
    def aic(self) -> float:
        return self.fit.deviance + 2 * self.edf

    def last_pass(self) -> Pass:
        return self.model.pass_at(self.fit.coefficients)

    def smoothing_for(self, model: LogisticModel) -> Floats:
        """Each of its curves' log lambda here, or NaN for one that is new."""
        own = ((curve.predictor, curve.level) for curve, _ in self.model.bent_curves)
        known = dict(zip(own, self.fit.log_lambda.tolist(), strict=True))
        return np.array([known.get((curve.predictor, curve.level), np.nan) for curve, _ in model.bent_curves])

    def carried_to(self, model: LogisticModel) -> Floats:
        """These coefficients in another model with the same basis. What is new there is zero."""
        known = dict(zip(self.model.labels, self.fit.coefficients.tolist(), strict=True))
        return np.array([known.get(label, 0.0) for label in model.labels])


class Fitter:
    """Holds what all of an analysis's models share: the records, interactions and steps."""

    def __init__(self, records: Records, interactions: tuple[tuple[str, str], ...], steps: tuple[float, ...]) -> None:
        self.records, self.interactions, self.steps = records, interactions, steps
        self.patterns = patterns_of(records, interactions)
        self._bases: dict[int, TimeBasis] = {}
        self._in_spans: dict[bytes, tuple[Records, Patterns]] = {}  # The latest, which most factors share.
        self.variance, self.design_effect = Variance(records), 1.0
        if records.sample.has_design:
            self.variance = TaylorVariance(records)
            self.design_effect = self._design_effect()
            self.records = self.variance.records = records.rescaled(1 / self.design_effect)

    def each(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """Side by side, unless models are large. Then each takes much memory, and its products use every core."""
        return (side_by_side if self.patterns.width <= _MOST_FEATURES_SIDE_BY_SIDE else map)(function, items)

    def form(self, varying: tuple[str, ...], basis_size: int | None = None, straight: bool = False) -> ModelForm:
        """A basis that the user did not size suits the number of waves, and is smaller if there are many curves."""
        predictors, waves = self.records.predictors, len(self.records.timeline)
        varying = tuple(name for name in predictors if name in varying)
        curves = 1 + sum(len(predictors[name].levels) or 1 for name in varying)
        suited = max(4, min(waves, 10 + waves // 6, 25, max(6, _COMFORTABLE_COEFFICIENTS // curves)))
        form = ModelForm(basis_size or suited, varying, self.interactions, straight)
        if not straight and curves * min(form.basis_size, waves) > MOST_COEFFICIENTS:
            raise InputError(
                "too_many_coefficients",
                f"{curves} curves of {form.basis_size} B-splines are more than the limit of {MOST_COEFFICIENTS:,} "
                "coefficients. Use fewer B-splines, let fewer variables vary, or merge levels.",
                "survey.basis_size",
            )
        return form

    def with_free_trend(self, form: ModelForm) -> ModelForm:
        """Frees the trend if there are few waves, unless one of them has only one outcome and so no finite value."""
        if len(self.records.timeline) > FEW_WAVES:
            return form
        seen = np.bincount(2 * self.records.wave + self.records.events, minlength=2 * len(self.records.timeline))
        return replace(form, trend="free") if seen.all() else form

    def model(self, form: ModelForm) -> LogisticModel:
        if form.basis_size not in self._bases:
            times = self.records.timeline.times
            self._bases[form.basis_size] = TimeBasis(CurveBasis.over(times, form.basis_size), times, self.steps)
        return LogisticModel(self.records, form, self._bases[form.basis_size], self.patterns)

    def in_spans(self, spans: Spans) -> tuple[Records, Patterns]:
        """With each span taken as one wave, which makes far fewer cells."""
        records, key = self.records, spans.starts.tobytes()
        if len(spans) == len(records.timeline):
            return records, self.patterns
        if (found := self._in_spans.get(key)) is None:
            wave = spans.holding(records.timeline.times).astype(records.wave.dtype)[records.wave]
            records = replace(records, wave=wave, timeline=replace(records.timeline, times=spans.times))
            self._in_spans = {key: (found := (records, patterns_of(records, self.interactions)))}
        return found

    def fit(
        self,
        model: LogisticModel,
        near: LogisticFit | None = None,
        watch: Callable[[LogisticModel, Floats], None] = lambda *_: None,
        tolerance: float = TOLERANCE,
        at_near: Pass | None = None,
    ) -> LogisticFit:
        """`near` is a fit to start from. If its model is part of this one, its pass `at_near` is this one's first."""
        if near := near if near and near.model.time is model.time else None:
            start = near.carried_to(model)
            at_near = at_near if {*near.model.labels} <= {*model.labels} else None
        else:
            start, at_near = np.zeros(model.size), None
            start[model.curve_columns[0].start] = model.link.link(np.array(self.records.measure.typical))
        first = model.evaluation(at_near or model.pass_at(start))
        if idle := _slopes_without_data(model, first.information):
            model, start = model.without(idle), np.delete(start, idle)
            first = model.evaluate(start)
        shown, smoothing = partial(watch, model), near.smoothing_for(model) if near else None
        try:
            fit = fit_penalised(
                model.evaluate,
                model.penalty,
                start,
                at_start=first,
                log_lambda=smoothing,
                tolerance=tolerance,
                watch=shown,
            )
        except np.linalg.LinAlgError as error:
            raise cannot_fit() from error
        return LogisticFit(model, fit)

    def score_covariance(self, fitted: LogisticFit) -> Floats:
        fit = fitted.fit
        return self.variance.of_scores(fitted.model, fit.coefficients)(fitted.model, fit.solution.system.information)

    def covariance(self, fitted: LogisticFit) -> Floats:
        """Of the coefficients. Where the score's covariance is the information itself, no sandwich is needed."""
        of_score = self.score_covariance(fitted)
        return fitted.fit.posterior.covariance(None if of_score is fitted.fit.solution.system.information else of_score)

    def _design_effect(self) -> float:
        """By how much clustering inflates the effects' variances beyond what unequal weights do, on average."""
        base = self.fit(self.model(self.form(())))
        effects = np.arange(base.model.constant_width or base.model.size)
        inverse = base.fit.solution.inverse[effects]
        actual = product(inverse, self.score_covariance(base), inverse.T)
        assumed = product(inverse, base.fit.solution.system.information, inverse.T)
        if base.model.constant_width:
            total = np.vdot(invert(factorise(assumed, 1e-12 * assumed.diagonal())), actual)
        else:  # The trend stands in for the effects, and some of its bends have no variance left.
            total = np.trace(np.linalg.lstsq(assumed, actual)[0])
        return float(np.clip(total / len(effects), 0.1, None))


def _slopes_without_data(model: LogisticModel, information: Floats) -> list[int]:
    """A group seen at one time has no slope, and can do without. Any other aliasing is for the user to settle."""
    labels, jumps = model.labels, model.time.columns("jump")

    def is_group_slope(column: int) -> bool:
        return labels[column][0] != TREND and labels[column][2] == LINE

    free = np.flatnonzero(model.penalty.curve < 0).tolist()
    free.sort(key=lambda column: (is_group_slope(column), labels[column][0] != TREND))
    aliased = aliased_columns(information[np.ix_(free, free)])
    for column, partners in aliased.items():
        if not is_group_slope(free[column]):
            involved = (labels[free[each]] for each in (column, *partners))
            names = dict.fromkeys(
                term_title(name) if name != TREND else "the change of method" if part in jumps else "time"
                for name, _, part in involved
                if (name, part) != (TREND, CONSTANT)
            )
            raise InputError(
                "aliased",
                f"The data cannot tell apart the effects of {listed(names, 10)}, because one follows from the rest "
                "for some groups. Take one of them out of the model, or merge the groups that coincide.",
                "survey.factors",
            )
    return [free[column] for column in aliased]


def cannot_fit() -> InputError:
    return InputError(
        "cannot_fit",
        "The model cannot be fitted, because its variables together predict the outcome perfectly for some "
        "respondents. Merge small groups, or take out a variable that follows from the outcome.",
        "survey.factors",
    )


def term_title(name: TermName) -> str:
    return f'"{name}"' if isinstance(name, str) else f'"{name[0]}" with "{name[1]}"'
