"""Fits survey models to one set of records."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.fitting.aliasing import aliased_columns
from engine.fitting.basis import CurveBasis
from engine.fitting.penalised import TOLERANCE, Fit, fit_penalised
from engine.survey.inputs.records import Records
from engine.survey.model.cells import Cells
from engine.survey.model.logistic import CONSTANT, LINE, TREND, Form, Model, TermName
from engine.text.phrases import listed

FEW_WAVES = 5  # With no more than these, a smoothed trend can leave a bend that passes for drift.
MOST_COEFFICIENTS = 3000
# For fits that only fill a line of the table of models. It stops when the last step, which is still taken, moves the
# log odds by about 0.02, where the deviance is as good as quadratic.
ROUGHLY = 1e-4
_COMFORTABLE_COEFFICIENTS = 600


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    fit: Fit

    @property
    def edf(self) -> float:
        return float(self.fit.edf.sum())

    @property
    def aic(self) -> float:
        return self.fit.deviance + 2 * self.edf

    def carried_to(self, model: Model) -> Floats:
        """These coefficients in another model with the same basis. What is new there is zero."""
        known = dict(zip(self.model.labels, self.fit.coefficients.tolist(), strict=True))
        return np.array([known.get(label, 0.0) for label in model.labels])


class Fitter:
    """Holds what all of an analysis's models share: the records, interactions and steps."""

    def __init__(self, records: Records, interactions: tuple[tuple[str, str], ...], steps: tuple[float, ...]) -> None:
        self.records, self.interactions, self.steps = records, interactions, steps
        self.design_effect = 1.0
        self._bases: dict[int, CurveBasis] = {}
        if records.sample.has_design:
            self.design_effect = self._design_effect()
            self.records = records.rescaled(1 / self.design_effect)

    def form(self, varying: tuple[str, ...], basis_size: int | None = None, straight: bool = False) -> Form:
        """A basis that the user did not size suits the number of waves, and is smaller if there are many curves."""
        predictors, waves = self.records.predictors, len(self.records.timeline)
        varying = tuple(name for name in predictors if name in varying)
        curves = 1 + sum(len(predictors[name].levels) or 1 for name in varying)
        suited = max(4, min(waves, 10 + waves // 6, 25, max(6, _COMFORTABLE_COEFFICIENTS // curves)))
        form = Form(basis_size or suited, varying, self.interactions, self.steps, straight)
        if not straight and curves * min(form.basis_size, waves) > MOST_COEFFICIENTS:
            raise InputError(
                "too_many_coefficients",
                f"{curves} curves of {form.basis_size} B-splines are more than the limit of {MOST_COEFFICIENTS:,} "
                "coefficients. Use fewer B-splines, let fewer variables vary, or merge levels.",
                "survey.basis_size",
            )
        return form

    def with_free_trend(self, form: Form) -> Form:
        """Frees the trend if there are few waves, unless one of them has only one outcome and so no finite value."""
        if len(self.records.timeline) > FEW_WAVES:
            return form
        seen = np.bincount(2 * self.records.wave + self.records.event, minlength=2 * len(self.records.timeline))
        return replace(form, trend="free") if seen.all() else form

    def model(self, form: Form, cells: Cells | None = None) -> Model:
        if form.basis_size not in self._bases:
            self._bases[form.basis_size] = CurveBasis.over(self.records.timeline.times, form.basis_size)
        return Model(self.records, form, self._bases[form.basis_size], cells)

    def fit(
        self,
        model: Model,
        near: Fitted | None = None,
        watch: Callable[[Model, Floats], None] = lambda *_: None,
        tolerance: float = TOLERANCE,
    ) -> Fitted:
        """`near` is a smaller model's fit to start from."""
        if near and near.model.basis is model.basis:
            start = near.carried_to(model)
        else:
            share = self.records.weight @ self.records.event / self.records.weight.sum()
            start = np.zeros(model.size)
            start[model.curve_columns[0].start] = np.log(share / (1 - share))
        at_start = model.evaluate(start)
        if idle := _slopes_without_data(model, at_start.information):
            model, start = model.without(idle), np.delete(start, idle)
            at_start = model.evaluate(start)
        try:
            fit = fit_penalised(
                model.evaluate,
                model.penalty,
                start,
                at_start=at_start,
                tolerance=tolerance,
                watch=partial(watch, model),
            )
        except np.linalg.LinAlgError as error:
            raise cannot_fit() from error
        return Fitted(model, fit)

    def _design_effect(self) -> float:
        """By how much clustering inflates the effects' variances beyond what unequal weights do, on average."""
        base = self.fit(self.model(self.form(())))
        effects = np.arange(base.model.cells.constant_width or base.model.size)
        inverse = base.fit.solution.inverse[effects]
        actual = inverse @ base.model.score_covariance(base.fit.coefficients) @ inverse.T
        assumed = inverse @ base.fit.solution.system.information @ inverse.T
        return float(np.clip(np.trace(np.linalg.lstsq(assumed, actual)[0]) / len(effects), 0.1, None))


def _slopes_without_data(model: Model, information: Floats) -> list[int]:
    """A group seen at one time has no slope, and can do without. Any other aliasing is for the user to settle."""
    labels = model.labels

    def is_group_slope(column: int) -> bool:
        return labels[column][0] != TREND and labels[column][2] == LINE

    free = np.flatnonzero(model.penalty.curve < 0).tolist()
    free.sort(key=lambda column: (is_group_slope(column), labels[column][0] != TREND))
    aliased = aliased_columns(information[np.ix_(free, free)])
    for column, partners in aliased.items():
        if not is_group_slope(free[column]):
            involved = (labels[free[each]] for each in (column, *partners))
            names = dict.fromkeys(
                term_title(name) if name != TREND else "time" if part < model.basis.width else "the change of method"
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
