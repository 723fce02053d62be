"""Factors and numbers, each as a code per row and a small table of what the codes mean."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from engine.common.arrays import Floats, Integers
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.survey import Factor

ALL, UNKNOWN = "All", "Unknown"


@dataclass(frozen=True, eq=False)
class Predictor:
    """A factor has `levels`. A number has distinct `values`, and enters a model less `centre`, over `scale`."""

    name: str
    codes: Integers  # -1 is missing
    levels: tuple[str, ...] = ()
    values: Floats = field(default_factory=lambda: np.empty(0))
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def factor(cls, dataset: Dataset, name: str, settings: Factor) -> "Predictor":
        categories = dataset.categories(name, "survey.factors")
        codes, levels = np.asarray(categories.codes), tuple(categories.categories)
        if settings.keep_unknown:
            place = next((at for at, level in enumerate(levels) if is_unknown(level)), len(levels))
            levels = levels if place < len(levels) else (*levels, UNKNOWN)
            codes = np.where(codes < 0, np.int16(place), codes)
        return cls(name, codes, levels)

    @classmethod
    def number(cls, dataset: Dataset, name: str) -> "Predictor":
        codes, values = pd.factorize(finite_numbers(dataset, name, "survey.numbers"))
        return cls(name, codes.astype(np.int32), values=np.where(np.isfinite(values), values, 0))

    @property
    def is_factor(self) -> bool:
        return bool(self.levels)

    @property
    def size(self) -> int:
        return len(self.levels) or len(self.values)

    @property
    def setting(self) -> str:
        return "survey.factors" if self.is_factor else "survey.numbers"

    def features(self, every_level: bool) -> Floats:
        """Codes by features. Whatever the user's reference, it is the first level that goes without one."""
        if self.is_factor:
            return np.eye(self.size)[:, 0 if every_level else 1 :]
        return ((self.values - self.centre) / self.scale)[:, None]

    def at(self, rows: Integers | slice) -> "Predictor":
        return replace(self, codes=self.codes[rows])

    def narrowed(self, counts: Floats) -> "Predictor":
        """Without the codes that have no count and, for a number, standardised."""
        present = counts > 0
        codes = self.codes if present.all() else (present.cumsum() - 1).astype(self.codes.dtype)[self.codes]
        if self.is_factor:
            return replace(self, codes=codes, levels=tuple(np.array(self.levels, object)[present]))
        centre = np.average(self.values, weights=counts)
        scale = np.sqrt(np.average((self.values - centre) ** 2, weights=counts))
        return replace(self, codes=codes, values=self.values[present], centre=float(centre), scale=float(scale))


def is_unknown(level: str) -> bool:
    return level.casefold() == UNKNOWN.casefold()


def finite_numbers(dataset: Dataset, name: str, setting: str) -> Floats:
    numbers = dataset.numbers(name, setting)
    if (infinite := np.isinf(numbers) & dataset.keep).any():
        raise InputError(
            "infinite", f'"{name}" is infinite in {dataset.describe_rows(infinite)}. Correct or empty them.', setting
        )
    return numbers
