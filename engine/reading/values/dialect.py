"""Settles the decimal mark and the order of day and month: by a column's own cells, or else by the file's others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.reading.formats.cells import Row, kind_of
from engine.recipe.reading import DateFormat, DecimalMark
from engine.text.numbers import THREE_DIGITS_AFTER_MARK, parse_number, parse_numbers, spell_number
from engine.timing.dates import possible_readings


class DecimalReadings:
    """A column's texts read with a decimal point and with a decimal comma."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        point = parse_numbers(texts, ".")
        comma = point.copy()
        for at, text in enumerate(texts):
            if "," in text or "." in text:
                fraction = "," not in text and point[at] == point[at] and not THREE_DIGITS_AFTER_MARK.fullmatch(text)
                comma[at] = np.nan if fraction and text[-1].isdecimal() else parse_number(text, ",")
        self.values: dict[str, Floats] = {".": point, ",": comma}
        self.doubtful = np.flatnonzero(np.abs(point - comma) > 0).tolist()
        lead = np.count_nonzero(np.isnan(comma)) - np.count_nonzero(np.isnan(point))
        self.evidence: DecimalMark | None = "." if lead > 0 else "," if lead < 0 else None

    @property
    def points_may_be_thousands(self) -> bool:
        """987 beside 1.234 is how thousands look. A program that writes fractions gives 987.000, or 1.23 too."""
        return any("." in self.texts[at] for at in self.doubtful) and any(map(str.isdecimal, self.texts))


@dataclass(frozen=True, eq=False)
class Dialect:
    records: Sequence[Row]
    chosen_decimal: DecimalMark | None = None
    comma_separated: bool = False

    def _columns_of(self, *kinds: str) -> list[list[str]]:
        """The distinct texts of the columns that mostly hold these kinds."""
        columns = (
            [cell for cell in dict.fromkeys(cells) if isinstance(cell, str) and cell]
            for cells in zip_longest(*self.records)
        )
        return [texts for texts in columns if 2 * sum(kind_of(text) in kinds for text in texts[:20]) > len(texts[:20])]

    @cached_property
    def decimal(self) -> DecimalMark | None:
        if self.chosen_decimal:
            return self.chosen_decimal
        marked = (texts for texts in self._columns_of("number", "year") if not all(map(str.isdecimal, texts)))
        columns = [DecimalReadings(texts) for texts in marked]
        shown = {column.evidence for column in columns if column.evidence}
        if self.comma_separated and not shown:
            return None if any(column.points_may_be_thousands for column in columns) else "."
        return shown.pop() if len(shown) == 1 else None

    @cached_property
    def date_order(self) -> DateFormat | None:
        readings = [possible_readings(texts, "") for texts in self._columns_of("date")]
        shown = {order for reading in readings if len(reading) == 1 for order in reading if order}
        return shown.pop() if len(shown) == 1 else None

    def numbers(self, texts: Sequence[str], name: str) -> tuple[Floats, DecimalMark]:
        if self.chosen_decimal:
            return parse_numbers(texts, self.chosen_decimal), self.chosen_decimal
        column = DecimalReadings(texts)
        mark = column.evidence or (self.decimal if column.doubtful else ".")
        # In a comma-separated file, one quoted "1,2" is too little to make thousands of a whole column like 1.234.
        if self.comma_separated and mark == "," and sum("." in texts[at] for at in column.doubtful) > 0.9 * len(texts):
            mark = None
        if mark is None:
            at = column.doubtful[0]
            low, high = sorted((values[at] for values in column.values.values()), key=abs)
            raise InputError(
                "ambiguous_number",
                f'The numbers in "{name}" are ambiguous: "{texts[at]}" could be {spell_number(low)} (a fraction) or '
                f"{spell_number(high)}, and nothing else in the file tells. Choose the decimal mark in the import "
                'wizard, or set "decimal" in the analysis file.',
            )
        return column.values[mark], mark
