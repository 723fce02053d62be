"""How each kind of value is shown, as text and in a spreadsheet. The screen and every export agree by using these."""

import math
import re
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.common.arrays import Floats
from engine.results.decimal_years import dates_from_years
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

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Swaps the characters that no document can hold for visible signs, such as ␇ for the bell."""
    return _NOT_IN_XML.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def with_minus_signs(sentence: str) -> str:
    """A line can break after a hyphen, which would leave a negative number looking positive."""
    return re.sub(r"(?<=[ (])-(?=\d)", "−", sentence)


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
        "integer": "#,##0",
        "percent": f"0{decimals}%",
        "p_value": '[<0.001]"<0.001";0.000',
        "time": "General",
    }
    return formats.get(column.kind, f"#,##0{decimals}")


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
    return f"{number:z,.{0 if column.kind == 'integer' else column.decimals}f}"


def date_text(days: float, date_format: str) -> str:
    """`date_format` is a spreadsheet's. strftime is avoided, since its month names follow the computer's language."""
    moment = DAY_ZERO + timedelta(seconds=round(days * 86400))
    clock = f"{moment.hour:02}:{moment.minute:02}"
    parts = {"d": moment.day, "mmm": _MONTHS[moment.month - 1], "yyyy": moment.year, "hh:mm": clock}
    return " ".join(str(parts[part]) for part in date_format.split())


def footnotes(table: Table) -> tuple[str, ...]:
    return table.footnotes if len(table) else ("There is nothing to list.", *table.footnotes)


def widest_text(column: Column, values: NDArray[Any]) -> str:
    """The longest of `texts`, near enough to size a column, without formatting every row."""
    if column.kind in WORD_KINDS:
        return max(texts(column, np.array(list(set(values.tolist())), object)), key=len, default="")
    numbers = cell_numbers(column, values)
    numbers = numbers[np.abs(numbers) < 1e12]
    sample = [numbers.min(), numbers.max(), *numbers[:20]] if numbers.size else []
    return max((number_text(column, float(number)) for number in sample), key=len, default="")


def decimals_for(values: ArrayLike, least: int = 0) -> int:
    """Enough to show two digits of the smallest, since an exposure may be counted in ones or in millions."""
    sizes = np.abs(np.asarray(values, float))
    smallest = sizes[sizes > 0].min(initial=100)
    return int(np.clip(1 - np.floor(np.log10(smallest)), least, 10))
