"""Each row's estimate and standard error, checked against each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.common.problems import InputError, Note, doubt
from engine.data.dataset import Dataset
from engine.fitting.bands import critical_value
from engine.recipe.survey import Published
from engine.survey.inputs.measure import Mean, Measure, Rate, Share
from engine.survey.inputs.predictors import finite_numbers

ERRORS = "survey.published.se"  # The control for every column of errors.
_UNIT = "survey.published.unit"
_FEWEST_BEHIND_A_MEAN = 100  # respondents, in the usual row of a table that does not say
_MOST_DISAGREEMENT = 2  # between a standard error and the one that its limits imply, in the usual row


@dataclass(frozen=True, eq=False)
class Numbers:
    """Each array has an entry for every row, or NaN. Percentages have become proportions."""

    dataset: Dataset
    outcome: str
    settings: Published
    estimate: Floats
    stated_se: Floats
    lower: Floats
    upper: Floats
    n: Floats

    @classmethod
    def read(cls, dataset: Dataset, outcome: str, settings: Published) -> "Numbers":
        if bool(settings.lower) != bool(settings.upper):
            raise InputError("one_limit", "Choose both the lower and the upper limit, or neither.", ERRORS)
        if settings.n and not (settings.se or settings.lower or settings.is_share):
            message = (
                f"A sample size alone gives no error for a {settings.unit}. Choose its standard error or its limits. "
                "If the table has neither, choose no sample size, and errors will be judged from the scatter."
            )
            raise InputError("size_without_spread", message, ERRORS)

        def column(name: str | None, setting: str = ERRORS) -> Floats:
            return finite_numbers(dataset, name, setting) if name else np.full(len(dataset), np.nan)

        given = (column(outcome, "survey.outcome"), *map(column, (settings.se, settings.lower, settings.upper)))
        estimate, se, lower, upper = (each / (100 if settings.unit == "percent" else 1) for each in given)
        return cls(dataset, outcome, settings, estimate, se, lower, upper, column(settings.n))

    @property
    def se(self) -> Floats:
        """The stated one, or else that of the limits. A sample size serves only in a table that has neither."""
        if self.settings.se or self.settings.lower:
            return np.where(self.stated_se > 0, self.stated_se, np.fmax(self._se_of_limits, 0 * self.stated_se))
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.sqrt(self.estimate * (1 - self.estimate) / self.n)

    @property
    def _se_of_limits(self) -> Floats:
        return (self.upper - self.lower) / (2 * critical_value(self.settings.confidence))

    def measure(self, rows: Flags) -> Measure:
        estimate = self.estimate[rows]
        typical = float(estimate.mean())
        if self.settings.unit != "mean":
            return (Share if self.settings.is_share else Rate)(typical)
        spreads = (self.se * np.sqrt(np.maximum(self.n, 0)))[rows]
        least = np.median(np.nan_to_num(self.se[rows])) * _FEWEST_BEHIND_A_MEAN**0.5
        rough = max(np.abs(estimate).mean() / 2, estimate.std(), least)
        spread = np.median(spreads[spreads > 0]) if (spreads > 0).any() else rough
        return Mean(typical, float(spread), signed=bool((np.fmin(estimate, self.lower[rows]) < 0).any()))

    def check(self, rows: Flags) -> tuple[Note, ...]:
        """Stops at the first fault in those rows."""
        self._check_estimates(rows)
        self._check_errors(rows)
        notes = tuple(self._caveats())
        if self.settings.unit == "percent" and self.estimate[rows].max() <= 0.01:
            message = (
                f'No percentage in "{self.outcome}" is over 1. If 0.25 there means 25%, say that each row is a '
                "proportion."
            )
            notes += (doubt("percent_or_proportion", self.outcome, message, _UNIT),)
        return notes

    def _caveats(self) -> Iterator[Note]:
        advice = "Choose standard errors or limits if the table has them."
        if not self.settings.has_errors:
            caveat = "The table gives no errors, so the intervals rest on how the estimates scatter, and are rough."
            yield Note("no_errors", f"{caveat} {advice}", ERRORS, "warning", caveat=caveat)
        elif not (self.settings.se or self.settings.lower):
            caveat = "Errors come from the sample sizes alone, so intervals are too narrow if the survey was weighted."
            yield Note("sizes_alone", f"{caveat} {advice}", ERRORS, "warning", caveat=caveat)

    def _refuse(self, faulty: Flags, code: str, fault: str, advice: str, setting: str) -> None:
        if faulty.any():
            raise InputError(code, f"{fault} in {self.dataset.describe_rows(faulty)}. {advice}", setting)

    def _check_estimates(self, rows: Flags) -> None:
        name, unit, correct = f'"{self.outcome}"', self.settings.unit, "Correct those cells or mark them as missing"
        if unit != "mean":
            self._refuse(rows & (self.estimate < 0), "negative_estimate", f"{name} is negative", f"{correct}.", _UNIT)
        if self.settings.is_share:
            most, other = (100, "rate") if unit == "percent" else (1, "percentage")
            advice = f"{correct}, or say that each row is a {other}."
            self._refuse(rows & (self.estimate > 1), "share_too_large", f"{name} is over {most}", advice, _UNIT)
        if not np.ptp(self.estimate[rows]):
            message = f"{name} is the same in every row, so it has no trend. Choose the column of estimates."
            raise InputError("constant_estimate", message, "survey.outcome")

    def _check_errors(self, rows: Flags) -> None:
        settings, estimate, se = self.settings, self.estimate, self.se
        advice = "Check that the right columns are chosen, in the estimate's own unit, or correct those cells."
        on_a_bound = (estimate == 0) | (settings.is_share & (estimate == 1))
        faults = (
            (
                (self.lower > estimate) | (self.upper < estimate),
                "limits_exclude_estimate",
                f'The limits "{settings.lower}" and "{settings.upper}" do not hold the estimate "{self.outcome}"',
            ),
            (self.stated_se < 0, "negative_error", f'The standard error "{settings.se}" is negative'),
            (settings.is_share & (se > 0.5), "error_too_large", "The standard error is over 50 percentage points"),
            (self.n < 1, "empty_sample", f'The sample size "{settings.n}" is under 1'),
        )
        for faulty, code, fault in faults:
            self._refuse(rows & faulty, code, fault, advice, ERRORS)
        if settings.has_errors:
            lacking = "Fill them in, leave those rows out with a filter on the Prepare page, or choose no errors."
            fault = "The estimate's error is blank or zero"
            self._refuse(rows & ~(se > 0) & ~on_a_bound, "no_error", fault, lacking, ERRORS)
        both = rows & (self.stated_se > 0) & (self._se_of_limits > 0)
        ratio = np.median(self.stated_se[both] / self._se_of_limits[both]) if both.any() else 1
        if max(ratio, 1 / ratio) > _MOST_DISAGREEMENT:
            message = f'"{settings.se}" is about {ratio:.2g} times the standard error that the limits imply. {advice}'
            raise InputError("errors_disagree", message, ERRORS)
