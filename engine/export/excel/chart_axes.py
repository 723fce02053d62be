"""The axes, lines and lettering of an Excel chart."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from openpyxl.chart.axis import ChartLines, NumericAxis
from openpyxl.chart.data_source import NumFmt
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.text import (
    CharacterProperties,
    Paragraph,
    ParagraphProperties,
    RegularTextRun,
    RichTextProperties,
)

from engine.export.scales import Scale
from engine.results.formats import printable

_POINT = 12_700  # In a drawing's own unit of length.

_TEXT = CharacterProperties(sz=900, b=False, solidFill="404040")
_UNWRAPPED = RichTextProperties(rot=0)
vars(_UNWRAPPED)["wrap"] = "none"  # openpyxl drops this value if it is set in the usual way.
SMALL_TEXT = RichText(_UNWRAPPED, p=[Paragraph(ParagraphProperties(defRPr=_TEXT), endParaRPr=_TEXT, r=[])])


def line(colour: str, points: float, dash: Any = "solid") -> GraphicalProperties:
    return GraphicalProperties(ln=LineProperties(round(points * _POINT), "flat", solidFill=colour, prstDash=dash))


_GRID, _AXIS_LINE = ChartLines(line("E6E6E6", 0.5)), line("595959", 0.75)


def title(text: str, heading: bool = False) -> Title | None:
    """Without `overlay=False`, Excel prints a title over the plot."""
    font = CharacterProperties(sz=1100, b=True) if heading else _TEXT
    paragraph = Paragraph(ParagraphProperties(defRPr=font), r=[RegularTextRun(font, printable(" ".join(text.split())))])
    return Title(Text(rich=RichText(p=[paragraph])), overlay=False) if text else None


def set_up_axis(axis: NumericAxis, scale: Scale, name: str, most_ticks: int, grid: bool) -> Scale:
    """Returns the scale, widened to the round values at which the axis ends."""
    axis.delete = False  # Left out, Excel hides the axis.
    axis.title, axis.txPr, axis.spPr = title(name), SMALL_TEXT, _AXIS_LINE
    axis.tickLblPos, axis.crosses, axis.crossBetween = "low", "min", "midCat"
    axis.majorGridlines = _GRID if grid else None
    if scale.categories:
        axis.numFmt = NumFmt(";;;", False)  # Shows nothing: the categories are written by labelled points.
        axis.scaling.min, axis.scaling.max = scale.low, scale.high
        return scale
    if scale.log:
        base = axis.scaling.logBase = axis.majorUnit = 2 if scale.high - scale.low < 2.2 else 10
        step = math.log10(base)
        low, high = math.floor(max(scale.low, -300) / step - 0.02), math.ceil(min(scale.high, 300) / step + 0.02)
        axis.scaling.min, axis.scaling.max = float(base) ** low, float(base) ** high
        axis.numFmt = NumFmt("General", False)
        return replace(scale, low=low * step, high=high * step)
    ticks = scale.ticks(most_ticks)
    last = next((tick for tick in ticks.positions if tick >= scale.high), scale.high)
    axis.scaling.min, axis.scaling.max = ticks.positions[0], scale.high if ticks.date_format else last
    # Excel's steps are even. The longest keeps each tick within the month or year that it is meant for.
    axis.majorUnit = float(f"{np.diff(ticks.positions).max():.10g}")
    decimals = len(ticks.labels[0].rstrip("%").partition(".")[2])
    digits = "0" + "." * bool(decimals) + "0" * decimals
    number_formats = {"percent": f"{digits}%", "time": "General"}
    axis.numFmt = NumFmt(ticks.date_format or number_formats.get(scale.column.kind, f"#,##{digits}"), False)
    return replace(scale, low=axis.scaling.min, high=axis.scaling.max)
