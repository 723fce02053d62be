"""The shares of a standard population in the user's age groups."""

import re

import numpy as np

from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.recipe.survey import AgeStandard
from engine.text.names import category_key
from engine.text.phrases import quoted

# The 2000 projected US population in thousands, by each group's first age (Klein and Schoenborn, NCHS, 2001).
_US_2000 = {
    **{0: 3795, 1: 3759, 2: 11433, 5: 3896, 6: 11800, 9: 4224, 10: 8258, 12: 11799, 15: 11819, 18: 8001},
    **{20: 18257, 25: 17722, 30: 19511, 35: 22180, 40: 22479, 45: 19806, 50: 17224, 55: 13307, 60: 10654},
    **{65: 9410, 70: 8726, 75: 7415, 80: 4900, 85: 4259},
}
_OLDEST = 95  # Beyond this, a group counts as open-ended.
_CHILDHOOD = 11  # A group that ends by this age starts at birth.
_SETTING = "survey.age_standard"


def standard_shares(standard: AgeStandard, levels: list[str]) -> Floats:
    if isinstance(standard.population, dict):
        given = {category_key(level): size for level, size in standard.population.items()}
        sizes = np.array([given.get(category_key(level), np.nan) for level in levels], float)
        if lacking := [level for level, size in zip(levels, sizes, strict=True) if not size > 0]:
            message = f'The standard population has no size above zero for {quoted(lacking)} of "{standard.column}".'
            raise InputError("age_standard", f"{message} Give one for every age group.", _SETTING)
    else:
        sizes = _us_2000_sizes(standard.column, levels)
    return sizes / sizes.sum()


def _us_2000_sizes(column: str, levels: list[str]) -> Floats:
    """A limit that falls inside one of the standard's groups splits it in proportion to the years."""
    ranges = np.array([_age_range(level) for level in levels])
    ordered = ranges[ranges[:, 0].argsort()]
    if np.isnan(ranges).any() or (ordered[1:, 0] != ordered[:-1, 1]).any() or (ranges[:, 0] >= ranges[:, 1]).any():
        raise InputError(
            "age_standard",
            f'The groups of "{column}" ({quoted(levels, 8)}) are not age ranges that follow on from each other, such '
            'as "18-44", "45-64" and "65+". Relabel them on the Prepare page, or enter your own standard.',
            _SETTING,
        )
    younger = np.interp(ranges, [*_US_2000, _OLDEST], np.cumsum([0, *_US_2000.values()]))
    return younger[:, 1] - younger[:, 0]


def _age_range(label: str) -> tuple[float, float]:
    """The first age in the group, and the first age after it."""
    text = label.casefold()
    ages = [float(age) for age in re.findall(r"\d+", text)]
    exclusive = bool(re.search(r"<(?!=)|under|less|below|younger than", text))
    if len(ages) == 2:
        return ages[0], min(ages[1] + (not exclusive), _OLDEST)
    if len(ages) == 1 and re.search(r"\+|≥|>|over|older|more|above|plus|up", text):
        return ages[0] + bool(re.search(r"^(>(?!=)|over|older than|above)", text)), _OLDEST
    if len(ages) == 1 and re.search(r"<|≤|under|less|below|younger", text) and ages[0] <= _CHILDHOOD:
        return 0, ages[0] + (not exclusive or bool(re.search(r"(and|or) (under|less|below|younger)", text)))
    if re.fullmatch(r"(aged? )?\d+( ?y(ea)?rs?)?", text):
        return ages[0], ages[0] + 1
    # "Under 25" has no known start: the survey may begin at 12, 16 or 18.
    return np.nan, np.nan
