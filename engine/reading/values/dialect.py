"""Settles the decimal mark and the order of day and month: by a column's own cells, or else by the file's others."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.common.arrays import Floats
from engine.common.problems import Ambiguity
from engine.recipe.reading import DateFormat, DecimalMark
from engine.text.numbers import THREE_DIGITS_AFTER_MARK, parse_numbers, spell_number
from engine.text.shapes import Texts
from engine.timing.dates import possible_readings

_PLAIN = re.compile(r"-?[0-9][0-9.,]*")
_CODES = re.compile(r"[1-9]\d?(?:,[1-9]\d?)*")
_MOST_LISTS = 500


def read_numbers(texts: Texts, mark: DecimalMark) -> Floats:
    """pyarrow parses those that are only digits and marks."""
    if mark in texts.numbers:
        return texts.numbers[mark]
    examples = parse_numbers(texts.examples, mark)
    plain = ~np.isnan(examples) & np.array([bool(_PLAIN.fullmatch(text)) for text in texts.examples], bool)
    if len(examples) == len(texts):
        return examples.take(texts.shapes)
    digits = texts.array if plain.all() else pc.if_else(plain.take(texts.shapes), texts.array, None)
    for old, new in (("," if mark == "." else ".", ""), (",", ".")):
        digits = pc.replace_substring(digits, old, new) if old in "".join(texts.examples) else digits
    try:
        values = pc.ascii_trim_whitespace(digits).cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:  # Some hold characters that cannot be seen.
        values, plain[:] = np.full(len(texts), np.nan), False
    if (others := ~plain & ~np.isnan(examples)).any():
        rows = np.flatnonzero(others.take(texts.shapes))
        values[rows] = parse_numbers(texts.at(rows), mark)
    return texts.numbers.setdefault(mark, values)


class DecimalReadings:
    """A column's texts read with a decimal point and with a decimal comma."""

    def __init__(self, texts: Texts) -> None:
        self.examples = texts.examples
        point, comma = (parse_numbers(self.examples, mark) for mark in ".,")
        self.doubtful = [self.examples[at] for at in np.flatnonzero(np.abs(point - comma) > 0)]
        self.doubtful = list(filter(THREE_DIGITS_AFTER_MARK.fullmatch, self.doubtful))
        lead = (np.isnan(comma).astype(int) - np.isnan(point)) @ np.bincount(texts.shapes)
        self.evidence: DecimalMark | None = "." if lead > 0 else "," if lead < 0 else None
        # "2" beside "1,3" and "2,4" may be the answers that were ticked.
        filled = [text for text in self.examples if text]
        if lead < 0 and all(map(_CODES.fullmatch, filled)) and any(map(str.isdecimal, filled)):
            lists = [list(map(int, text.split(","))) for text in texts.at(np.arange(len(texts))[:_MOST_LISTS]) if text]
            if all(codes == sorted(set(codes)) for codes in lists):
                self.doubtful = [text for text in filled if text.count(",") == 1]
                self.evidence = "." if any(text.count(",") > 1 for text in filled) else None

    @property
    def points_may_be_thousands(self) -> bool:
        """987 beside 1.234 is how thousands look. A program that writes fractions gives 987.000, or 1.23 too."""
        return any("." in text for text in self.doubtful) and any(map(str.isdecimal, self.examples))


class Dialect:
    def __init__(
        self,
        columns: Sequence[tuple[Texts, str]],
        chosen_decimal: DecimalMark | None = None,
        comma_separated: bool = False,
        serial_offset: int = 0,
    ) -> None:
        """Each of `columns` comes with the kind of cell that it mostly holds."""
        self.chosen_decimal, self.comma_separated, self.serial_offset = chosen_decimal, comma_separated, serial_offset
        self._dates = [texts for texts, kind in columns if kind == "date"]
        numbers = [DecimalReadings(texts) for texts, kind in columns if kind in ("number", "year")]
        shown = {column.evidence for column in numbers if column.evidence}
        if comma_separated and not shown and not any(column.points_may_be_thousands for column in numbers):
            shown = {"."}
        self.decimal = chosen_decimal or (shown.pop() if len(shown) == 1 else None)

    @cached_property
    def date_order(self) -> DateFormat | None:
        readings = [possible_readings(texts, "") for texts in self._dates]
        shown = {order for reading in readings if len(reading) == 1 for order in reading if order}
        return shown.pop() if len(shown) == 1 else None

    def numbers(self, texts: Texts, name: str) -> tuple[Floats, DecimalMark]:
        if self.chosen_decimal:
            return read_numbers(texts, self.chosen_decimal), self.chosen_decimal
        if not any("." in text or "," in text for text in texts.examples):
            return read_numbers(texts, "."), "."
        column = DecimalReadings(texts)
        mark = column.evidence or (self.decimal if column.doubtful else ".")
        # In a comma-separated file, one quoted "1,2" is too little to make thousands of a whole column like 1.234.
        if self.comma_separated and mark == "," and column.doubtful and texts.matching(r"\.\d{3}\D*$").mean() > 0.9:
            mark = None
        if mark is None:
            text = column.doubtful[0]
            low, *high = sorted((n for mark in ".," if (n := parse_numbers([text], mark)[0]) == n), key=abs)
            raise Ambiguity(
                "ambiguous_number",
                f'The numbers in "{name}" are ambiguous: "{text}" could be {spell_number(low)} (a fraction) or '
                f"{spell_number(high[0]) if high else 'a list of answers'}, and nothing else in the file tells.",
                'Choose the decimal mark in the import wizard, or set "decimal" in the analysis file.',
            )
        return read_numbers(texts, mark), mark
