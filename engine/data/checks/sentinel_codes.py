"""Codes such as 99, 9999 and -9, which stand for "missing" and would pass for amounts."""

import re
from collections.abc import Iterator

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.common.problems import Note, doubt
from engine.data.dataset import Dataset
from engine.data.levels import level_text
from engine.text.phrases import listed
from engine.text.vocabulary import is_non_answer

_MISSING_CODE = re.compile(r"-\d|-?(7+|9+|9+[78]|8888+)(\.9+)?|-88+|9+00")
_ONE_DIGIT = re.compile(r"-?(\d)\1+")
_ZERO_CODES = (88, 888)
_APART = 0.15  # Of the other values' range.
_HEAP = 3  # Respondents.
_ENDS = 5  # Values at each end that are looked at.


def missing_codes(values: Floats) -> list[float]:
    """Of distinct, ascending values: those that are written like a code, and stand apart from the others."""
    codes, ordinary = _split(values)
    return [code for code in codes if code not in _ZERO_CODES and _stands_apart(code, ordinary)]


def zero_codes(values: Floats) -> list[float]:
    """Such a code stands in for a 0 that the column lacks, as 88 does among days of illness."""
    codes, ordinary = _split(values)
    return [code for code in codes if code in _ZERO_CODES and 0 not in values and _stands_apart(code, ordinary)]


def far_codes(values: Floats, counts: Integers, respondents: bool) -> list[float]:
    """Values far beyond all the rest that several rows share, as 555 for "never". Real extremes scatter, or are round.

    In a series a plan may repeat any figure, so there it must also be written like a code.
    """
    found: list[float] = []
    for side in (slice(None), slice(None, None, -1)) if len(values) > _ENDS + 1 else ():
        ordered, sizes = values[side], counts[side]
        for cut in range(len(values) - 1, max(len(values) - _ENDS, _ENDS) - 1, -1):
            beyond, edge = ordered[cut:], ordered[cut - 1]
            alike = all(_ONE_DIGIT.fullmatch(level_text(float(value))) for value in beyond)
            far = abs(beyond[0] - edge) > (1 if alike and respondents else 2) * max(abs(edge - ordered[0]), abs(edge))
            odd = alike or (respondents and not (beyond % 1).any() and (beyond % 10).all() and sizes[cut:].min() > 1)
            if far and odd and sizes[cut:].max() >= (_HEAP if respondents else 2):
                found += beyond.tolist()
    return sorted(set(found))


def code_doubts(dataset: Dataset, name: str, setting: str, respondents: bool) -> Iterator[Note]:
    """Only for values that could hardly be real. With `respondents`, each row is one person's answer."""
    variable = dataset.variable(name)
    if variable.kind != "number":
        return
    numbers = np.asarray(variable.values)[dataset.keep & ~variable.missing]
    labelled = [float(code) for code, label in variable.labels.items() if is_non_answer(label)]
    ends = (numbers.min(), numbers.max()) if len(numbers) else ()
    if not (labelled or any(_is_code(end) or (end % 10 and np.count_nonzero(numbers == end) > 1) for end in ends)):
        return
    values, counts = np.unique(numbers, return_counts=True)
    ordinary = _split(values)[1]
    found = [*(code for code in labelled if code in values), *far_codes(values, counts, respondents)]
    for code in (*missing_codes(values), *zero_codes(values)):
        if _is_beyond_chance(code, ordinary) or (respondents and counts[values == code].sum() >= _HEAP):
            found.append(code)
    if found:
        codes = listed(map(level_text, sorted(set(found))), 9)
        rows = dataset.describe_rows(np.isin(np.asarray(variable.values), found) & dataset.keep)
        meaning = " or ".join(sorted({"zero" if code in _ZERO_CODES else "missing" for code in found}))
        yield doubt(
            "suspect_codes",
            f"{name} = {codes}",
            f'"{name}" holds {codes}, which may mean {meaning} and would count as an amount, in {rows}. If it is a '
            "code, mark it as missing or label it 0 on the Prepare page, or correct the file.",
            setting,
        )


def _is_code(value: float) -> bool:
    return value in _ZERO_CODES or bool(_MISSING_CODE.fullmatch(level_text(float(value))))


def _split(values: Floats) -> tuple[list[float], Floats]:
    """The codes at either end, and the other values."""
    codes = [float(value) for value in np.union1d(values[:_ENDS], values[-_ENDS:]) if _is_code(value)]
    return codes, values[~np.isin(values, codes)]


def _stands_apart(code: float, ordinary: Floats) -> bool:
    if not len(ordinary):
        return False
    low, high = ordinary[0], ordinary[-1]
    return bool(code > max((1 + _APART) * high + 0.5, 0) or code < 0 <= low or code < min(2 * low - high, -9))


def _is_beyond_chance(code: float, ordinary: Floats) -> bool:
    """A real extreme is seldom exactly 999, but it is often 9 or 900, and now and then 99."""
    if code < 0:
        return bool(code < -1 and ordinary[0] - code > _APART * np.ptp(ordinary)) or code <= -77
    if code % 100 == 0 or code < 10:
        return False
    return code > 100 or bool(len(ordinary) > 2 and code > 2 * ordinary[-1])
