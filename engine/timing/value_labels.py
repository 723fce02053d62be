"""Times that SAS, SPSS and Stata keep as labelled codes, where 1 is "2005" and 2 is "2007"."""

import re
from collections.abc import Sequence

import numpy as np

from engine.text.numbers import parse_numbers
from engine.timing.date_parts import month_number
from engine.timing.date_shapes import has_date_shape
from engine.timing.loose_forms import in_usual_form
from engine.timing.times import is_financial, part_numbers
from engine.timing.years import FIRST_YEAR, LAST_YEAR, span_of

_YEARS = re.compile(r"(?<!\d)(?:19|20)\d\d(?: ?[-–/] ?(?:\d\d){1,2})?(?!\d)")
_TWO_PARTS = re.compile(r"\d\d[-–/]\d\d")
_NUMBER = re.compile(r"\d+")


def time_texts(codes: Sequence[str], labels: Sequence[str], part: str = "year") -> Sequence[str]:
    """What tells the time: `codes` itself, or else a text for each, which is blank for a code without a label.

    `labels` repeats a code that has none. A `part` other than the year is for a column beside the year's.
    """
    if codes == labels:
        return codes
    own = [label if label != code else "" for code, label in zip(codes, labels, strict=True)]
    if part != "year":
        said = part_numbers(own, part)
        return own if np.any(~np.isnan(said) & (said != parse_numbers(codes))) else codes
    numbers, dated = parse_numbers(codes), [label for label in own if _NUMBER.search(label)]
    if np.mean((numbers >= FIRST_YEAR) & (numbers <= LAST_YEAR)) > 0.5:
        return codes
    if not dated:  # Stata's encode numbers the months by the alphabet.
        lead = (np.array([*map(month_number, own)], float) - numbers) % 12
        return own if len(set(lead[~np.isnan(lead)])) > 1 else codes
    if any(map(has_date_shape, dated)) or is_financial(dated, "") or all(map(_TWO_PARTS.fullmatch, dated)):
        return _among_words(own, dated, _YEARS) if span_of(dated[0])[0] > 0 else own
    if (usual := in_usual_form(dated)) != dated:
        respelled = dict(zip(dated, usual, strict=True))
        return [respelled.get(label, label) for label in own]
    if any(map(_YEARS.search, dated)):
        return _among_words(own, dated, _YEARS)
    # Only codes that just count the labels say nothing themselves. Others may be months since the start.
    numbered, counting = _among_words(own, dated, _NUMBER), set(numbers) == set(range(1, len(codes) + 1))
    return numbered if counting and all(map(str.isdecimal, numbered)) and numbered != codes else codes


def _among_words(labels: list[str], dated: list[str], pattern: re.Pattern[str]) -> list[str]:
    """The times in "Wave 1 (2005)" and "Wave 2 (2007)". Words that differ, as seasons do, are part of the time."""
    times = {label: found[0] for label in dated if len(found := pattern.findall(label)) == 1}
    alike = len({_NUMBER.sub("", label) for label in dated}) == 1 and len(set(times.values())) == len(dated)
    return [times.get(label, label) for label in labels] if alike else labels
