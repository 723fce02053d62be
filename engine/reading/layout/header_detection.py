"""Telling a header from data, by how a row differs from those beneath it, and naming the columns from it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest

from engine.reading.formats.cells import CellKind, Row, cell_at, filled, key_of, kind_of, text_of, value_of
from engine.text.vocabulary import is_non_answer
from engine.timing.date_parts import month_number

_UNIT = re.compile(
    r"|[(\[].*[)\]]|\W+|n|no\.?|#|counts?|numbers?|per ?cent(?:age)?|per .*|units?|[dmy]+[-/.][dmy]+(?:[-/.][dmy]+)?"
    r"|k?g|[cm]?m|°.*|[$£€].*|'?000s?|thousands?|millions?",
    re.IGNORECASE,
)
REMARK_OPENING = (
    r"^\s*(?:(?:foot)?notes?(?: ?\d+)?:|(?:data )?sources?:|#(?: |$)|\*+ ?\w{2,} |©|```|sep=$"
    r"|end of (?:\w+ )?(?:report|file|data|table|list|export|output|results?|(?:work)?sheet)\W*$)"
)
_WEEK = re.compile(r"w(?:ee)?k\b", re.IGNORECASE)
_PART_OF_YEAR = re.compile(r"(?:q|quarter|w|wk|week) ?\d", re.IGNORECASE)


def opens_as_remark(row: Row) -> bool:
    return bool(row) and isinstance(row[0], str) and bool(re.match(REMARK_OPENING, row[0], re.IGNORECASE))


def usual_kinds(rows: Sequence[Row]) -> list[CellKind]:
    """What each column mostly holds. One with only marks, such as X, stands for numbers."""
    kinds: list[CellKind] = []
    for column in zip_longest(*rows, fillvalue=""):
        counts = Counter(map(kind_of, column))
        marks = counts.pop("mark", 0)
        counts.pop("blank", 0)
        kinds.append(counts.most_common(1)[0][0] if counts else "number" if marks else "blank")
    return kinds


@dataclass(frozen=True)
class Likeness:
    """How many of a row's cells are unlike the column beneath, values like it, and words that recur in it."""

    unlike: int
    alike: int
    recurring: int

    @classmethod
    def of(cls, row: Row, beneath: Sequence[Row]) -> "Likeness":
        unlike = alike = recurring = 0
        years = [value_of(cell) for cell in row if kind_of(cell) == "year"]
        in_order = years in (sorted(years), sorted(years, reverse=True))
        for column, (cell, usual) in enumerate(zip(row, usual_kinds(beneath), strict=False)):
            kind = kind_of(cell)
            if kind in ("blank", "mark") or usual == "blank":
                continue
            if usual == "word":
                recurring += any(cell_at(other, column) == cell for other in beneath)
            elif kind == "word" or (usual == "number" and (kind == "date" or (kind == "year" and in_order))):
                unlike += 1
            else:
                alike += 1
        return cls(unlike, alike, recurring)

    @property
    def is_heading(self) -> bool:
        return self.unlike > self.recurring and not self.alike


def counts_up(row: Row) -> bool:
    """Numbered weeks or years across the columns."""
    values = [value_of(cell) for cell in row if kind_of(cell) in ("number", "year")]
    steps = {later - earlier for earlier, later in pairwise(values)}
    enough = len(values) >= (2 if values and kind_of(values[0]) == "year" else 4)
    return enough and steps in ({1}, {-1}, {7}) and kind_of(row[0]) != "date"


def is_data(row: Row, beneath: Sequence[Row]) -> bool:
    """For a table's first row, which is taken as its header unless it plainly is not."""
    likeness = Likeness.of(row, beneath)
    return not likeness.unlike and not counts_up(row) and (likeness.alike > 0 or 2 * likeness.recurring > filled(row))


def reads_both_ways(row: Row, beneath: Sequence[Row]) -> bool:
    """Years over counts of the same size, or evenly spaced numbers over others, may be a header or a record."""
    numbers = {at: value_of(cell) for at, cell in enumerate(row) if kind_of(cell) in ("number", "year")}
    if not numbers or counts_up(row) or len(beneath) < 2:
        return False
    if is_data(row, beneath):
        steps = [
            {value_of(cell_at(each, b)) - value_of(cell_at(each, a)) for a, b in pairwise(numbers)}
            for each in (row, *beneath)
        ]
        even = len(numbers) > 2 and len(steps[0]) == 1 and min(steps[0]) > 0
        return even and all(len(each) > 1 for each in steps[1:])
    below = {at: [value_of(cell_at(other, at)) for other in beneath] for at in numbers}
    return Likeness.of(row, beneath).unlike == len(numbers) and all(
        min(below[at]) <= numbers[at] <= max(below[at]) for at in numbers
    )


def description_rows(rows: Sequence[Row]) -> int:
    """How many of the rows under a header describe its series, as "Unit" and "Frequency" do above the first date."""
    labelled = list(takewhile(lambda row: kind_of(cell_at(row, 0)) == "word", rows))
    dated = [kind_of(cell_at(row, 0)) in ("date", "year") for row in rows[len(labelled) :][:3]]
    worded = sum("number" not in map(kind_of, row) and filled(row) > 1 and not has_no_answer(row) for row in labelled)
    return len(labelled) if worded > 2 and dated and all(dated) else 0


def names_every_column(row: Row, columns: Sequence[int]) -> bool:
    """Each differently. The corner may be blank, as it is in a pivot table."""
    keys = [key_of(cell_at(row, column)) for column in columns]
    return all(keys[1:]) and len(set(keys)) == len(keys)


def has_no_answer(row: Row) -> bool:
    """Straight under a header, "Refused" or "closed" marks a record, however unlike the others it is."""
    words = (text_of(cell) for cell in row if kind_of(cell) == "word")
    return any(is_non_answer(text) or text.lower() == "closed" for text in words if text.count(" ") < 2)


def _are_units(row: Row) -> bool:
    return 2 * sum(not _UNIT.fullmatch(text_of(cell)) for cell in row) < max(1, filled(row))


def _lists_dates(row: Row) -> bool:
    return sum(kind_of(cell) == "date" for cell in row) > max(2, filled(row) / 2)


def _lists_weeks(row: Row) -> bool:
    """A media plan often has both the weeks' numbers and their dates across the top."""
    return _lists_dates(row) or (counts_up(row) and bool(_WEEK.match(text_of(row[0]))))


def continues_heading(row: Row, above: Sequence[Row], beneath: Sequence[Row], columns: Sequence[int]) -> bool:
    likeness = Likeness.of(row, beneath)
    if _lists_weeks(row) and "date" not in usual_kinds(beneath):
        return True
    if likeness.alike:
        return counts_up(row) and not any(names_every_column(upper, columns) for upper in above)
    if not any(names_every_column(upper, columns) for upper in above):
        return likeness.is_heading or (names_every_column(row, columns) and not likeness.recurring)
    # The columns have their names, so a doubtful row is data: "North, closed" is no row of units.
    label = cell_at(row, columns[0])
    if _are_units(row) and not likeness.recurring and _UNIT.fullmatch(text_of(label)) and label in ("", *row[1:]):
        return True
    if has_no_answer(row):
        return False
    if len(columns) == 1:  # Only a title has a name under it, and a name is the shorter.
        return likeness.is_heading and (
            _are_units(row) or len(text_of(label)) < len(text_of(cell_at(above[-1], columns[0])))
        )
    if filled(row) == 1 and label != "" and not _are_units(row):  # The title of the first section.
        return False
    labelled_by_words = usual_kinds(beneath)[columns[0] :][:1] == ["word"]
    return likeness.is_heading and (label == "" or not labelled_by_words or _are_units(row) or _are_names(row, columns))


def _are_names(row: Row, columns: Sequence[int]) -> bool:
    return (
        len(columns) > 2 and names_every_column(row, columns) and all(kind_of(cell) == "word" for cell in row if cell)
    )


def naming_row(heading: Sequence[Row], columns: Sequence[int]) -> int | None:
    """Which row of a header names the columns by itself, if one does. Names are shorter than titles and questions."""
    if dated := [at for at, row in enumerate(heading) if _lists_dates(row) and names_every_column(row, columns)]:
        return dated[0]
    years_above = any(kind_of(cell) == "year" for row in heading[:-1] for cell in row[1:])
    if years_above and all(
        month_number(text_of(cell)) or kind_of(cell) != "word" or _PART_OF_YEAR.match(text_of(cell))
        for cell in heading[-1][-2:]
    ):
        return None  # Months or weeks mean nothing without the year above them.
    complete = [at for at, row in enumerate(heading) if names_every_column(row, columns)]
    named = [at for at in complete if not _are_units(heading[at]) and filled(heading[at]) == len(columns)]
    return min(named or complete[:1], key=lambda at: sum(len(text_of(cell)) for cell in heading[at]), default=None)


def joined_names(heading: Sequence[Row], columns: Sequence[int]) -> list[str]:
    """A blank in an upper row continues the cell to its left, as a merged cell does."""
    names = []
    carried = [""] * len(heading)
    for column in columns:
        for depth, row in enumerate(heading):
            text = text_of(cell_at(row, column))
            if text or depth == len(heading) - 1:
                carried[depth:] = [text] + [""] * (len(heading) - depth - 1)
        names.append(" ".join(dict.fromkeys(part for part in carried if part.strip("-"))))
    return names
