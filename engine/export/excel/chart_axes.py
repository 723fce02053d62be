"""The axes, lines and lettering of an Excel chart."""

import math
from copy import deepcopy
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, TypeVar

import numpy as np
from openpyxl.chart.axis import ChartLines, NumericAxis
from openpyxl.chart.data_source import NumFmt
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.descriptors.serialisable import Serialisable
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.text import (
    CharacterProperties,
    Paragraph,
    ParagraphProperties,
    RegularTextRun,
    RichTextProperties,
)
from openpyxl.xml.constants import DRAWING_NS
from openpyxl.xml.functions import SubElement

from engine.export.scales import Scale
from engine.results.formats import format_with_unit, printable

Part = TypeVar("Part", bound=Serialisable)

_MUTED = "4A5260"
_POINT = 12_700  # In a drawing's own unit of length.

_UNWRAPPED = RichTextProperties(rot=0)
vars(_UNWRAPPED)["wrap"] = "none"  # openpyxl drops this value if it is set in the usual way.


def shared(part: Part) -> Part:
    """For a part that many charts use and none changes. openpyxl would build its XML anew each time, which is slow."""
    build = cache(part.to_tree)
    vars(part)["to_tree"] = lambda *names, **more: deepcopy(build(*names, **more))
    return part


@cache
def lettering(points: float = 10, colour: str = _MUTED, bold: bool = False) -> CharacterProperties:
    return shared(CharacterProperties(sz=round(100 * points), b=bold, solidFill=colour))


@cache
def label_style(colour: str = _MUTED, bold: bool = False) -> RichText:
    font = lettering(10, colour, bold)
    return shared(RichText(_UNWRAPPED, p=[Paragraph(ParagraphProperties(defRPr=font), endParaRPr=font, r=[])]))


@lru_cache(256)
def line(colour: str, points: float, dash: Any = "solid") -> GraphicalProperties:
    stroke = LineProperties(round(points * _POINT), "flat", solidFill=colour, prstDash=dash)
    return shared(GraphicalProperties(ln=stroke))


def translucent_line(colour: str, points: float, opacity: float) -> GraphicalProperties:
    """openpyxl has no setting for this, so it is added to the XML."""
    look = GraphicalProperties(ln=LineProperties(round(points * _POINT), "flat", solidFill=colour))
    tree = look.to_tree("spPr")
    SubElement(tree.findall(".//{*}srgbClr")[0], f"{{{DRAWING_NS}}}alpha", val=str(round(100_000 * opacity)))
    vars(look)["to_tree"] = lambda *_, **__: tree
    return look


SMALL_TEXT = label_style()
_GRID, _AXIS_LINE = ChartLines(line("E6E6E6", 0.5)), line("8A909A", 0.75)
_NARROW = 0.6  # In powers of ten. Excel's log axes end at powers of two, which would dwarf a narrower range.


def title(*lines: tuple[str, CharacterProperties], side: Any = "ctr") -> Title | None:
    """Without `overlay=False`, Excel prints a title over the plot."""
    paragraphs = [
        Paragraph(
            ParagraphProperties(algn=side, defRPr=font), r=[RegularTextRun(font, printable(" ".join(text.split())))]
        )
        for text, font in lines
        if text
    ]
    return Title(Text(rich=RichText(p=paragraphs)), overlay=False) if paragraphs else None


def set_up_axis(axis: NumericAxis, scale: Scale, most_ticks: int, grid: bool) -> Scale:
    """Returns the scale as the axis shows it. One with a grid ends at a round value, if there is one near."""
    axis.delete = False  # Left out, Excel hides the axis.
    axis.txPr, axis.spPr = SMALL_TEXT, _AXIS_LINE
    axis.tickLblPos, axis.crosses, axis.crossBetween = "low", "min", "midCat"
    axis.majorGridlines = _GRID if grid else None
    if scale.categories or scale.periods:
        scale = scale.padded(0.02)
        axis.numFmt = NumFmt('" ";" ";" "', False)  # Blank, to keep room for the words that labelled points write.
        axis.scaling.min, axis.scaling.max, axis.majorTickMark = scale.low, scale.high, None
        return scale
    if scale.log and scale.high - scale.low < _NARROW:
        scale = replace(scale, low=10**scale.low, high=10**scale.high, log=False)
    if scale.log:
        base = axis.scaling.logBase = axis.majorUnit = 2 if scale.high - scale.low < 2.2 else 10
        step = math.log10(base)
        low, high = math.floor(max(scale.low, -300) / step - 0.02), math.ceil(min(scale.high, 300) / step + 0.02)
        axis.scaling.min, axis.scaling.max = float(base) ** low, float(base) ** high
        axis.numFmt = NumFmt("General", False)
        return replace(scale, low=low * step, high=high * step)
    ticks = scale.ticks(most_ticks, from_start=True)
    last = next((tick for tick in ticks.positions if tick >= scale.high), scale.high)
    axis.scaling.min = ticks.positions[0]  # Excel counts its ticks from here.
    axis.scaling.max = min(last, scale.padded(0.1).high) if grid else scale.padded(0.01).high
    # Excel's steps are even. The longest keeps each tick within the month or year that it is meant for.
    axis.majorUnit = float(f"{np.diff(ticks.positions).max():.10g}")
    digits = "0" + "." * bool(ticks.decimals) + "0" * ticks.decimals
    plain = format_with_unit(f"#,##{digits}", scale.column.unit)
    number_formats = {"percent": f"{digits}%", "time": "General"}
    axis.numFmt = NumFmt(ticks.date_format or number_formats.get(scale.column.kind, plain), False)
    return replace(scale, low=axis.scaling.min, high=axis.scaling.max)
