"""Which effects change over time? Forward selection with the drift test, and each predictor's final test."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from engine.common.parallel import side_by_side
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
    tests: dict[str, DriftScore] = field(default_factory=dict)  # Each against the model without its own drift.
    p_values: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Screening:
    """The model of constant effects, and the predictors that may drift from it. No setting moves either."""

    constant_model: LogisticFit
    drifting: tuple[str, ...]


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

    def _candidate(self, null: Null, name: str) -> tuple[DriftScore, LogisticFit | None]:
        """The test, and the model in which `name` varies too, if that can be fitted."""
        score, model = self.test(null, name), self.fitter.model(self._form((*null.fitted.model.form.varying, name)))
        try:
            return score, self.fitter.fit(model, null.fitted, tolerance=ROUGHLY, at_near=null.passed)
        except InputError:
            return score, None

    def screen(self, progress: Callable[[], None]) -> Screening:
        constant, names = self.fitted(()), self.fitter.records.predictors
        if untested := [name for name in names if name not in self._first_p_values]:
            for _ in side_by_side(partial(self.test, self.null(())), untested):
                progress()
        return Screening(constant, tuple(name for name in names if self._first_p_values[name] < SIGNIFICANCE))

    def select(self, watch: Watcher) -> Selection:
        """Adds the clearest drift while its p-value, times the number of predictors left (Holm), is significant."""
        now, null_name = self.fitted(()), "Model 0"
        start = Candidate(null_name, "Constant effects and a common trend", aic=now.aic, edf=now.edf, chosen=True)
        selection = Selection(candidates=[start])
        while left := [name for name in self.fitter.records.predictors if name not in selection.varying]:
            first, fits = len(selection.candidates), []
            answers = side_by_side(partial(self._candidate, self.null(selection.varying, now)), left)
            for name, (score, fitted) in zip(left, answers, strict=True):
                selection.tests[name] = score
                fits.append(fitted)
                adjusted = float(np.minimum(score.p_value * len(left), 1))
                names = (f"Model {len(selection.candidates)}", f"{null_name} + {name} varying", null_name)
                line = Candidate(*names, score.p_value, adjusted)
                selection.candidates.append(replace(line, aic=fitted.aic, edf=fitted.edf) if fitted else line)
                watch(selection, None)
            lines = selection.candidates[first:]
            clear = [index for index, line in enumerate(lines) if line.adjusted_p < SIGNIFICANCE]
            if not clear:
                break
            best = min(clear, key=lambda index: (lines[index].p_value, lines[index].aic))
            selection.candidates[first + best] = replace(lines[best], chosen=True)
            selection.varying += (left[best],)
            now, null_name = self.fitted(selection.varying, fits[best] or now), lines[best].model
        return self.finish(selection, list(selection.varying[:-1]), watch)

    def finish(self, selection: Selection, untested: list[str], watch: Watcher) -> Selection:
        """Tests each of `untested` against the model in which the other chosen effects vary."""
        whole = self.fitted(selection.varying) if untested else None
        shared = self.null(selection.varying) if {*untested} - {*selection.varying} else None

        def test(name: str) -> DriftScore:
            others = tuple(other for other in selection.varying if other != name)
            return self.test(shared if shared and others == selection.varying else self.null(others, whole), name)

        scores = side_by_side(test, untested)
        for done, (name, score) in enumerate(zip(untested, scores, strict=True), 1):
            selection.tests[name] = score
            watch(selection, done / len(untested))
        selection.p_values = {name: score.p_value for name, score in selection.tests.items()} | selection.p_values
        return selection
