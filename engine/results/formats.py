"""How each kind of value is shown, as text and in a spreadsheet. The screen and every export agree by using these."""

import math
import re
import unicodedata
from dataclasses import replace
from datetime import datetime, timedelta
from heapq import nlargest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.common.arrays import Floats, Integers
from engine.results.decimal_years import dates_from_years
from engine.results.intervals import Interval
from engine.results.tables import Column, Section, Table

SECTION_TITLES: dict[Section, str] = {
    "answers": "Answers",
    "model": "Model",
    "description": "Description",
    "checks": "Checks",
}
WORD_KINDS = ("text", "flag")
DATE_FORMATS = {"month": "mmm yyyy", "day": "d mmm yyyy", "date": "d mmm yyyy", "datetime": "d mmm yyyy hh:mm"}
DAY_ZERO = datetime(1899, 12, 30)  # Excel's

_MOST_ALIGNED_DECIMALS = 3
_TELLING = 40
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Swaps the characters that no document can hold for visible signs, such as ␇ for the bell."""
    return _NOT_IN_XML.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def with_minus_signs(sentence: str) -> str:
    """A line can break after a hyphen, which would leave a negative number looking positive."""
    return re.sub(r"(?<![^ (])-(?=[\d$£€∞])", "−", sentence)


def cell_numbers(column: Column, values: NDArray[Any]) -> Floats:
    """The numbers that a spreadsheet holds and a plot draws: dates count days, and points are multiplied by 100."""
    if column.kind in ("month", "day"):
        values = dates_from_years(values, monthly=column.kind == "month")
    if column.kind in DATE_FORMATS:
        return (values - np.datetime64(DAY_ZERO, "s")) / np.timedelta64(1, "D")
    return values.astype(float) * (100 if column.kind == "points" else 1)


def number_format(column: Column) -> str:
    """The spreadsheet format that shows `cell_numbers` as `texts` does."""
    decimals = "." + "0" * column.decimals if column.decimals else ""
    formats = {
        **DATE_FORMATS,
        **dict.fromkeys(WORD_KINDS, "@"),
        "percent": f"0{decimals}%",
        "p_value": '[<0.001]"<0.001";0.000',
        "time": "General",
    }
    return formats.get(column.kind) or format_with_unit("#,##0" + decimals * (column.kind != "integer"), column.unit)


def format_with_unit(digits: str, unit: str) -> str:
    """A spreadsheet's format. Each character of the unit is escaped, so that none is taken for a code."""
    before, after = ("".join(f"\\{character}" for character in side) for side in _sides(unit))
    return before + digits + after


def with_unit(digits: str, unit: str) -> str:
    """As in "$250", "-$250" or "250 kr"."""
    before, after = _sides(unit)
    return "-" * digits.startswith("-") + before + digits.removeprefix("-") + after


def _sides(unit: str) -> tuple[str, str]:
    if unit and unicodedata.category(unit[-1]) == "Sc":
        return printable(unit), ""
    return "", printable(unit and f"\N{NO-BREAK SPACE}{unit}")


def texts(column: Column, values: NDArray[Any]) -> list[str]:
    """Values as people read them. One that does not exist is blank."""
    if column.kind == "text":
        return ["" if value is None else printable(str(value)) for value in values.tolist()]
    if column.kind == "flag":
        return ["Yes" if value else "No" for value in values.tolist()]
    return [number_text(column, number) for number in cell_numbers(column, values).tolist()]


def number_text(column: Column, number: float) -> str:
    """One of `cell_numbers`, as people read it."""
    if not math.isfinite(number):
        return "" if math.isnan(number) else "∞" if number > 0 else "-∞"
    if column.kind in DATE_FORMATS:
        return date_text(number, DATE_FORMATS[column.kind])
    if column.kind == "time":
        return dict(column.labels).get(number) or f"{number:.10g}"
    if abs(number) >= 1e12:
        return f"{number:.2e}"
    number *= 1 + 1e-15  # Halves then round away from zero, as in Excel.
    if column.kind == "p_value":
        return "<0.001" if number < 0.001 else f"{number:.3f}"
    if column.kind == "percent":
        return f"{number:z.{column.decimals}%}"
    digits = f"{number:z,.{0 if column.kind == 'integer' else column.decimals}f}"
    return with_unit(digits, column.unit) if column.unit else digits


def shown_columns(table: Table) -> tuple[Column, ...]:
    """On screen and in Word, limits stand beside their estimate, and an empty column of remarks or detail goes."""
    paired = {limit.name for column in table.columns for limit in table.limits_of(column.name)}
    optional = (each for each in table.columns[1:] if each.kind == "text" or each.detail)
    empty = {each.name for each in optional if not _holds_anything(each, table[each.name])}
    return tuple(column for column in table.columns if column.name not in paired | empty)


def _holds_anything(column: Column, values: NDArray[Any]) -> bool:
    return bool(values.any() if column.kind in WORD_KINDS else not np.isnan(values).all())


def cell_texts(table: Table, column: Column, rows: Integers | slice = slice(None)) -> list[str]:
    """As `texts`, but an estimate has its interval: "13.8% (13.1 to 14.5)"."""
    if not (limits := table.limits_of(column.name)):
        cells = texts(column, table[column.name][rows])
        return cells if column.kind == "text" else [*map(with_minus_signs, cells)]
    numbers = np.array([cell_numbers(column, table[each.name]) for each in (column, *limits)])
    column = replace(column, decimals=_supported_decimals(column, numbers))
    return [_interval_text(column, Interval(*each)) for each in numbers[:, rows].T.tolist()]


def _supported_decimals(column: Column, numbers: Floats) -> int:
    """Those of the narrowest interval, so that all rows line up. Small numbers, such as ratios, keep the column's."""
    read = numbers[:, np.isfinite(numbers[0])] * (100 if column.kind == "percent" else 1)
    if column.kind == "integer" or not read.size or np.abs(read[0]).min() < 10:
        return column.decimals * (column.kind != "integer")
    narrowest = Interval(*read[:, np.where(read[2] > read[1], read[2] - read[1], np.inf).argmin()].tolist())
    return min(max(narrowest.decimals, 0), column.decimals)


def _interval_text(column: Column, numbers: Interval) -> str:
    """Whole numbers are rounded further, as in the findings. One that is known exactly needs no interval."""
    limits = [limit for limit in (numbers.lower, numbers.upper) if not math.isnan(limit)]
    if math.isnan(numbers.value) or limits in ([], [numbers.value] * 2):
        return with_minus_signs(number_text(column, numbers.value))
    if not column.decimals and column.kind in ("number", "integer") and numbers.decimals < 0:
        numbers = numbers.rounded()
    if column.decimals > _MOST_ALIGNED_DECIMALS:  # Rows in different units, such as rating points and impressions.
        column = replace(column, decimals=min(max(numbers.decimals, 0), column.decimals))
    value, start, end = (number_text(column, number) for number in numbers)
    after = "%" if column.kind == "percent" else _sides(column.unit)[1]
    start, end = start.removesuffix(after), end.removesuffix(after)
    reach = f"{start} to {end}" if start and end else f"{start} or more" if start else f"{end} or less"
    return with_minus_signs(f"{value} ({reach})")


def date_text(days: float, date_format: str) -> str:
    """`date_format` is a spreadsheet's. strftime is avoided, since its month names follow the computer's language."""
    moment = DAY_ZERO + timedelta(seconds=round(days * 86400))
    clock = f"{moment.hour:02}:{moment.minute:02}"
    parts = {"d": moment.day, "mmm": _MONTHS[moment.month - 1], "yyyy": moment.year, "hh:mm": clock}
    return " ".join(str(parts[part]) for part in date_format.split())


def footnotes(table: Table, brackets: bool = True) -> tuple[str, ...]:
    """`brackets` is whether intervals share their estimates' cells."""
    if not len(table):
        return ("There is nothing to list.", *table.footnotes)
    levels = [end.limit.level for column in table.columns for end in table.limits_of(column.name) if end.limit]
    return (f"Brackets hold {levels[0]} intervals.", *table.footnotes) if brackets and levels else table.footnotes


def telling_rows(table: Table, column: Column) -> Integers:
    """Enough to size a column by, without formatting them all: its longest words, or a spread and the extremes."""
    if column.kind in WORD_KINDS:
        row_of = dict(zip(table[column.name].tolist(), range(len(table)), strict=True))
        return np.array([row_of[cell] for cell in nlargest(_TELLING, row_of, key=lambda cell: len(str(cell)))], int)
    rows = [np.linspace(0, len(table) - 1, min(len(table), _TELLING)).round().astype(int)]
    for each in (column, *table.limits_of(column.name)):
        numbers = cell_numbers(each, table[each.name])
        if (plain := np.flatnonzero(np.abs(numbers) < 1e12)).size:
            rows.append(plain[[numbers[plain].argmin(), numbers[plain].argmax()]])
    return np.unique(np.concatenate(rows))


def decimals_for(values: ArrayLike, least: int = 0) -> int:
    """Enough to show two digits of the smallest, since an exposure may be counted in ones or in millions."""
    sizes = np.abs(np.asarray(values, float))
    smallest = sizes[sizes > 0].min(initial=100)
    return int(np.clip(1 - np.floor(np.log10(smallest)), least, 10))
