"""Which effects change over time? Forward selection with the drift test, and each predictor's final test."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from engine.common.problems import InputError
from engine.survey.model.drift_test import DriftScore, Null
from engine.survey.model.fitter import ROUGHLY, Fitter, LogisticFit
from engine.survey.model.logistic import ModelForm

SIGNIFICANCE = 0.05  # Fixed, so that the confidence level of intervals never changes the model.


@dataclass(frozen=True)
class Candidate:
    """One line of the table of models."""

    model: str
    description: str
    null: str | None = None
    p_value: float = np.nan
    adjusted_p: float = np.nan
    aic: float = np.nan
    edf: float = np.nan
    chosen: bool = False


@dataclass
class Selection:
    varying: tuple[str, ...] = ()
    candidates: list[Candidate] = field(default_factory=list)
    # Each against the model without its own drift. A score is large, so only the varying predictors' are held.
    tests: dict[str, DriftScore] = field(default_factory=dict)
    p_values: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Screening:
    """The model of constant effects, and the predictors that may drift from it. No setting moves either."""

    constant_model: LogisticFit
    drifting: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Trial:
    """A predictor's test, and the model in which it varies too, if that can be fitted."""

    name: str
    score: DriftScore
    fitted: LogisticFit | None

    @property
    def rank(self) -> tuple[float, float]:
        return self.score.p_value, self.fitted.aic if self.fitted else np.nan


Watcher = Callable[[Selection, float | None], None]


class DriftTester:
    """The null always has a bending trend, whatever the final shape: a missed bend would pass for drift."""

    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._fits: dict[frozenset[str], LogisticFit] = {}
        self._first_p_values: dict[str, float] = {}

    def fitted(self, varying: tuple[str, ...], near: LogisticFit | None = None) -> LogisticFit:
        """The model of constant effects starts afresh, since the percentages rest on it whatever varies."""
        if (key := frozenset(varying)) not in self._fits:
            self._fits[key] = self.fitter.fit(self.fitter.model(self._form(varying)), near if varying else None)
        return self._fits[key]

    def null(self, varying: tuple[str, ...], near: LogisticFit | None = None) -> Null:
        return Null.of(self.fitted(varying, near), self.fitter.variance)

    def test(self, null: Null, name: str) -> DriftScore:
        form = null.fitted.model.form
        probed = self.fitter.model(replace(form, varying=self._form((*form.varying, name)).varying, probe=name))
        score = DriftScore.of(null, probed, self.fitter.variance.df)
        if not form.varying:
            self._first_p_values[name] = score.p_value
        return score

    def _form(self, varying: tuple[str, ...]) -> ModelForm:
        return self.fitter.with_free_trend(self.fitter.form(varying))

    def _candidate(self, null: Null, name: str) -> Trial:
        score, model = self.test(null, name), self.fitter.model(self._form((*null.fitted.model.form.varying, name)))
        try:
            return Trial(name, score, self.fitter.fit(model, null.fitted, tolerance=ROUGHLY, at_near=null.passed))
        except InputError:
            return Trial(name, score, None)

    def screen(self, progress: Callable[[], None]) -> Screening:
        constant, names = self.fitted(()), self.fitter.records.predictors
        if untested := [name for name in names if name not in self._first_p_values]:
            for _ in self.fitter.each(partial(self.test, self.null(())), untested):
                progress()
        return Screening(constant, tuple(name for name in names if self._first_p_values[name] < SIGNIFICANCE))

    def select(self, watch: Watcher) -> Selection:
        """Adds the clearest drift while its p-value, times the number of predictors left (Holm), is significant."""
        now, null_name = self.fitted(()), "Model 0"
        start = Candidate(null_name, "Constant effects and a common trend", aic=now.aic, edf=now.edf, chosen=True)
        selection = Selection(candidates=[start])
        while left := [name for name in self.fitter.records.predictors if name not in selection.varying]:
            first = len(selection.candidates)
            if not (best := self._clearest(selection, left, now, null_name, watch)):
                break
            line = selection.candidates[place := first + left.index(best.name)]
            selection.candidates[place] = replace(line, chosen=True)
            selection.varying += (best.name,)
            selection.tests[best.name] = best.score
            del selection.p_values[best.name]  # It is tested again if another is chosen after it.
            now, null_name = self.fitted(selection.varying, best.fitted or now), line.model
        return self.finish(selection, list(selection.varying[:-1]), watch)

    def _clearest(
        self, selection: Selection, left: list[str], now: LogisticFit, null_name: str, watch: Watcher
    ) -> Trial | None:
        """Lists a candidate for each predictor `left`, and gives the clearest drift if any is significant."""
        best: Trial | None = None
        for trial in self.fitter.each(partial(self._candidate, self.null(selection.varying, now)), left):
            p_value = selection.p_values[trial.name] = trial.score.p_value
            names = (f"Model {len(selection.candidates)}", f"{null_name} + {trial.name} varying", null_name)
            line = Candidate(*names, p_value, float(np.minimum(p_value * len(left), 1)))
            if trial.fitted:
                line = replace(line, aic=trial.fitted.aic, edf=trial.fitted.edf)
            selection.candidates.append(line)
            if line.adjusted_p < SIGNIFICANCE and (not best or trial.rank < best.rank):
                best = trial
            del trial  # A fit can take hundreds of megabytes, which the next one needs.
            watch(selection, None)
        return best

    def finish(self, selection: Selection, untested: list[str], watch: Watcher) -> Selection:
        """Tests each of `untested` against the model in which the other chosen effects vary."""
        whole = self.fitted(selection.varying) if untested else None
        shared = self.null(selection.varying) if {*untested} - {*selection.varying} else None

        def test(name: str) -> DriftScore:
            others = tuple(other for other in selection.varying if other != name)
            return self.test(shared if shared and others == selection.varying else self.null(others, whole), name)

        scores = self.fitter.each(test, untested)
        for done, (name, score) in enumerate(zip(untested, scores, strict=True), 1):
            if name in selection.varying:
                selection.tests[name] = score
            else:
                selection.p_values.setdefault(name, score.p_value)
            watch(selection, done / len(untested))
        selection.p_values = {name: score.p_value for name, score in selection.tests.items()} | selection.p_values
        return selection
