"""The control for a survey's target."""

from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from engine.recipe.survey import Moment, Target
from gui.panels.context import Context, fixed
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice
from gui.panels.editors.compound import Converted, Part, Parts
from gui.panels.editors.simple import Number, Text

_DIRECTIONS = {None: "No target", "at_most": "At most", "at_least": "At least"}
_BLANK = Target(0.0, "")


def _moment(text: str) -> Moment:
    with suppress(ValueError):
        return float(text)
    return text


def _is_share(context: Context) -> bool:
    survey = context.survey
    return survey.published.is_share if survey.published else survey.measure == "share"


def target_editor() -> Editor:
    percent = Converted(
        Number(0, 100, decimals=4, suffix="%"), lambda share: 100 * share, lambda shown: round(shown / 100, 6)
    )
    date = Converted(Text("Such as 2030"), lambda time: time if isinstance(time, str) else f"{time:.10g}", _moment)
    parts = Parts(
        [
            Part("0", "", Choice(fixed(_DIRECTIONS))),
            Part("1.value", "percentage", percent, shown=lambda context: context.whole[0] and _is_share(context)),
            Part("1.value", "value", Number(-1e9, 1e9, decimals=4), shown=lambda c: c.whole[0] and not _is_share(c)),
        ],
        [Part("1.time", "date", date, "by", lambda context: context.whole[0])],
    )

    def kept(pair: tuple[Any, Target]) -> Target | None:
        return replace(pair[1], direction=pair[0]) if pair[0] else None

    return Converted(parts, lambda target: (target.direction, target) if target else (None, _BLANK), kept)
