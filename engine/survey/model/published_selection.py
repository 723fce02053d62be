"""The survey paper's own selection, for comparison with it.

Its screening null has no time trend, so an overall decline makes every effect seem to vary.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from engine.common.parallel import side_by_side
from engine.survey.model.fitter import Fitter, LogisticFit
from engine.survey.model.logistic import Pass
from engine.survey.model.selection import SIGNIFICANCE, Candidate, Selection, Watcher
from engine.survey.model.time_terms import LINE

_LOGISTIC = "LM"


def select_as_published(fitter: Fitter, basis_size: int | None, straight: bool, watch: Watcher) -> Selection:
    """Screens each predictor, then adds those that pass, in the order of how much of the residuals they explain."""
    selection = Selection()

    def fit(
        varying: tuple[str, ...], near: LogisticFit | None, at_near: Pass | None = None, trend: bool = False
    ) -> LogisticFit:
        form = replace(fitter.form(varying, basis_size, straight), trend="curve" if trend else "none")
        return fitter.fit(fitter.model(form), near, at_near=at_near)

    def record(name: str, added: str, fitted: LogisticFit, null_name: str, null: LogisticFit) -> float:
        p_value = _likelihood_ratio_p(fitted, null)
        description = f"{null_name} + {added}"
        selection.candidates.append(Candidate(name, description, null_name, p_value, aic=fitted.aic, edf=fitted.edf))
        watch(selection, None)
        return p_value

    def choose(name: str) -> None:
        selection.candidates = [replace(c, chosen=True) if c.model == name else c for c in selection.candidates]

    logistic = fit((), None)
    selection.candidates.append(Candidate(_LOGISTIC, "Logistic model", aic=logistic.aic, edf=logistic.edf))
    names, screened = list(fitter.records.predictors), {}
    at_logistic = logistic.last_pass()
    for name, fitted in zip(names, side_by_side(lambda name: fit((name,), logistic, at_logistic), names), strict=True):
        selection.p_values[name] = record(f"Model {name}", f"s(t):{name}", fitted, _LOGISTIC, logistic)
        if selection.p_values[name] < SIGNIFICANCE:
            screened[name] = fitted
    record("Model time", "s(t)", fit((), logistic, at_logistic, trend=True), _LOGISTIC, logistic)
    if not screened:
        return selection
    first = min(screened, key=lambda name: (selection.p_values[name], screened[name].aic))
    current, current_name, selection.varying = screened.pop(first), f"Model {first}", (first,)
    choose(current_name)
    left = list(screened)
    while left:
        residuals = current.model.residuals(current.fit.coefficients)
        left.sort(key=lambda name: -_explained(current, residuals, name))
        null, varying, at_null = current, selection.varying, current.last_pass()
        for fitted in side_by_side(lambda name: fit((*varying, name), null, at_null), list(left)):  # noqa: B023
            name, model_name = left.pop(0), f"Step {len(screened) - len(left)}"
            selection.p_values[name] = record(model_name, f"s(t):{name}", fitted, current_name, current)
            if selection.p_values[name] < SIGNIFICANCE:
                current, current_name, selection.varying = fitted, model_name, (*varying, name)
                choose(model_name)
                break
    record("Final", "s(t)", fit(selection.varying, current, trend=True), current_name, current)
    choose("Final")
    return selection


def _likelihood_ratio_p(fitted: LogisticFit, null: LogisticFit) -> float:
    """As R's anova() for such fits: the degrees of freedom are the trace of 2F - F F, with F the influence matrix."""

    def df(each: LogisticFit) -> float:
        solution = each.fit.solution
        return float(len(solution.diagonal) - solution.diagonal @ solution.inverse**2 @ solution.diagonal)

    more, fall = df(fitted) - df(null), null.fit.deviance - fitted.fit.deviance
    return float(special.chdtrc(more, max(fall, 0))) if more > 0.01 else np.nan


def _explained(fitted: LogisticFit, residuals: np.ndarray, name: str) -> float:
    """The sum of squares that a straight line over time for each level takes from the residuals."""
    records = fitted.model.records
    predictor = records.predictors[name]
    line = fitted.model.time.at_waves[records.wave, LINE]
    level = predictor.codes.astype(np.intp) if predictor.is_factor else np.zeros(len(line), np.intp)
    if not predictor.is_factor:
        line *= predictor.features(every_level=True)[predictor.codes, 0]
    weighted = records.weight * line
    return float((np.bincount(level, weighted * residuals) ** 2 / (np.bincount(level, weighted * line) + 1e-300)).sum())
