"""A figure names the columns that it draws, and holds no numbers of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.results.tables import Section


@dataclass(frozen=True)
class Layer:
    """Which columns of a table to draw, and how. A missing value leaves a gap.

    line, dashed  `y` against `x`, with a shaded band if `limits` names two columns, and a paler one for `outer_limits`
    points        markers, with whiskers if `limits` is given
    bars          from zero up to `y`, each from its `x` to the next
    forest        one row per line of the table: `y` names the text column of labels, `x` the estimate
    boxes         `x` names a text column; `y` is the median, `limits` the quartiles and `outer_limits` the whiskers

    `series` names a text column that splits the rows into one curve each. A series has one colour in all the layers
    and figures of a report. Without it, `label` names the curve.
    """

    mark: Literal["line", "dashed", "points", "bars", "forest", "boxes"]
    table: str
    x: str
    y: str
    label: str = ""
    limits: tuple[str, str] | None = None
    outer_limits: tuple[str, str] | None = None
    series: str | None = None
    where: Mapping[str, object] = field(default_factory=dict)
    panel: str | None = None  # A fixed small multiple to draw in, for figures that stack different columns.
    strip: bool = False  # Its panel is a low one, which gives the context for the panel above.
    gap_to: str | None = None  # The space between a line and this column is shaded.
    highlight: str | None = None  # A flag column. A forest's flagged rows stand out, and the rest are grey.


@dataclass(frozen=True)
class Figure:
    """`title` states the finding and `subtitle` the measure. `caption` says how to read it, and is alternative text.

    Later layers are drawn over earlier ones. `panels` names a text column, present in every layer's table, that splits
    it into small multiples on one scale. Layers with a `panel` of their own get a scale each. `log`, `zero` and
    `reference` concern the axis of the estimates.
    """

    name: str
    title: str
    section: Section
    caption: str
    x_title: str
    y_title: str
    layers: tuple[Layer, ...]
    panels: str | None = None
    log: bool = False
    reference: float | None = None
    key: bool = False  # Shown with the findings, and in the briefing.
    subtitle: str = ""
    zero: bool = False  # The axis takes in zero.
    reference_label: str = ""
    every_value: bool = False  # A long daily or hourly series is otherwise averaged until it is zoomed.
