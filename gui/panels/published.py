"""The survey settings for a table of published estimates."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from engine.data.summary import ColumnSummary
from engine.recipe.analysis import Analysis
from engine.recipe.survey import FOR_RECORDS, Published, Survey
from engine.survey.inputs.published.proposal import propose_errors
from engine.text.vocabulary import total_among
from gui.panels.context import Context, fixed, is_quantity
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice, column_choice
from gui.panels.editors.compound import Converted, Part, Parts
from gui.panels.editors.simple import Name, Number
from gui.panels.form import Field
from gui.panels.paths import value_at

_ROWS = {
    None: "A respondent, or a count of them",
    "percent": "A published percentage, as 21.5",
    "proportion": "A published proportion, as 0.215",
    "rate": "A published rate",
    "mean": "A published mean",
}


def is_published(context: Context) -> bool:
    return context.survey.published is not None


def has_records(context: Context) -> bool:
    return not is_published(context)


def _unit_editor() -> Editor:
    def chosen(unit: Any) -> Published | None:
        return unit and replace(editor.value or propose_errors(editor.context.columns, unit), unit=unit)

    editor: Converted = Converted(Choice(fixed(_ROWS)), lambda published: published and published.unit, chosen)
    return editor


def _forget_the_records(before: Context, after: Context) -> Analysis:
    """Their controls are now hidden, and no setting may act unseen."""
    if has_records(after):
        return after.analysis
    keys = (*FOR_RECORDS, "event", "answers", "measure", "varying", "interactions", "bootstrap")
    return replace(after.analysis, survey=replace(after.survey, **{key: value_at(Survey(), key) for key in keys}))


def _errors_editor() -> Editor:
    def column(key: str, name: str) -> Part:
        return Part(key, name, column_choice(is_quantity, "None"), name.capitalize())

    level = Converted(Number(50, 99.9, decimals=1, suffix="%"), lambda share: 100 * share, lambda shown: shown / 100)
    parts = Parts(
        [column("se", "standard error")],
        [column("lower", "lower limit")],
        [column("upper", "upper limit")],
        [Part("confidence", "the limits' confidence", level, "The limits are at", lambda context: context.whole.lower)],
        [column("n", "sample size")],
    )
    return Converted(parts, lambda published: published or Published(), lambda published: published)


def _telling_apart(context: Context) -> list[str]:
    """The columns of categories that have no role, and those of which a value has been picked."""
    only = context.survey.published.only if context.survey.published else {}
    in_use = context.analysis.columns()

    def is_free(column: ColumnSummary) -> bool:
        return column.categorical and len(column.levels) > 1 and column.name not in in_use

    found = [each.name for each in context.columns if is_free(each) or each.name in only]
    return [name for name in dict.fromkeys((*found, *only)) if name != context.analysis.repeat.by]


class _RowsToUse(Editor):
    """A choice of value for each column that may tell rows apart. Its value is the whole `Published`."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[Parts] = []
        self._wording = ("", "")

    def explain(self, name: str, explanation: str) -> None:
        self._wording = (name, explanation)

    def refresh(self) -> None:
        names = _telling_apart(self.context) if self.value else []
        while len(self._rows) < len(names):
            self._rows.append(Parts([Part("0", "column", Name()), Part("1", "", Choice(self._values))]))
            self._rows[-1].edited.connect(self._pick)
            self.stack.addWidget(self._rows[-1])
        for place, row in enumerate(self._rows):
            row.setVisible(place < len(names))
        for row, name in zip(self._rows, names, strict=False):
            row.explain(f"{self._wording[0]}: {name}", self._wording[1])
            row.show_value((name, self.value.only.get(name)), self.context)

    @staticmethod
    def _values(context: Context) -> Mapping[Any, str]:
        return {None: "Not picked"} | {level: level for level in context.levels(context.whole[0])}

    def _pick(self, pick: tuple[str, str | None]) -> None:
        only = {name: level for name, level in {**self.value.only, pick[0]: pick[1]}.items() if level is not None}
        self.edited.emit(replace(self.value, only=only))


def totals(context: Context) -> Mapping[Any, str]:
    """For a factor's row: which of its levels is everyone."""
    levels = context.levels(context.whole[0])
    found = total_among(levels)
    first: dict[Any, str] = {None: found, False: "None"} if found else {None: "None"}
    return first | {level: level for level in levels if level != found}


def kind_of_row() -> Field:
    return Field("survey.published.unit", _unit_editor, then=_forget_the_records, path="survey.published")


def errors() -> Field:
    return Field("survey.published.se", _errors_editor, is_published, path="survey.published")


def rows_to_use() -> Field:
    def has_choices(context: Context) -> bool:
        return is_published(context) and bool(_telling_apart(context))

    return Field("survey.published.only", _RowsToUse, has_choices, path="survey.published")
