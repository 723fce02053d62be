"""Builds a panel from a list of settings, in sections that fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

import resources
from engine.common.problems import Note
from engine.recipe.analysis import Analysis
from engine.recipe.counts import Counts
from engine.recipe.survey import Survey
from gui.help.manual import wordings
from gui.panels.context import Context
from gui.panels.editors.base import Editor
from gui.panels.paths import value_at, with_value
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import across, downward
from gui.widgets.problem_label import ProblemLabel, gravest_first
from gui.widgets.tab_order import tab_in_layout_order

HELP_KEY = "help_key"  # A widget's property: where in the manual F1 leads from it and its children.
_DEFAULTS = Analysis(survey=Survey(), counts=Counts())


@dataclass(frozen=True)
class Field:
    """`key` is the setting's path in the recipe, and finds its title and explanation in the manual.

    `editor` is called when its section is first unfolded. `then` settles what hangs on the setting, after the user
    has changed it. `path` is given when the editor works on more than the one key.
    """

    key: str
    editor: Callable[[], Editor]
    shown: Callable[[Context], object] = lambda context: True
    then: Callable[[Context, Context], Analysis] = lambda before, after: after.analysis
    path: str = ""

    def covers(self, setting: str) -> bool:
        return f"{setting}.".startswith(f"{self.key}.")


@dataclass(frozen=True)
class Section:
    """`opens` tells whether to unfold it unasked, because it holds something that the user must see."""

    title: str
    fields: Sequence[Field]
    opens: Callable[[Context], object] = lambda context: False
    shown: Callable[[Context], object] = lambda context: True


class _FieldView(QWidget):
    def __init__(self, field: Field, edit: Callable[[Field, Any], None]) -> None:
        super().__init__()
        self.field, self.editor, self._problem = field, field.editor(), ProblemLabel()
        self.setProperty(HELP_KEY, field.key)
        title, explanation = wordings()[field.key]
        self.editor.explain(title, explanation)
        self.editor.edited.connect(partial(edit, field))
        caption = label(title)
        caption.setToolTip(f"<p>{explanation}</p>")
        layout = downward(self, spacing=3)
        for widget in (caption, self.editor, self._problem):
            layout.addWidget(widget)

    def refresh(self, context: Context, notes: Sequence[Note]) -> None:
        self.editor.show_value(value_at(context.analysis, self.field.path or self.field.key), context)
        self._problem.show_note(_merged([note for note in notes if self.field.covers(note.setting)]))
        self.setVisible(bool(self.field.shown(context)))


class _SectionView(QWidget):
    toggled = Signal()
    help_wanted = Signal(str)

    def __init__(self, section: Section, edit: Callable[[Field, Any], None]) -> None:
        super().__init__()
        self.section, self._edit = section, edit
        self.views: list[_FieldView] = []
        self.is_open: bool | None = None  # None until the user or the settings decide.
        self._header = button(section.title, "Show or hide these settings.", self._toggle, "section")
        self._header.setCheckable(True)
        first = section.fields[0].key
        helper = button("?", "Open the help on these settings.", partial(self.help_wanted.emit, first), "quiet")
        helper.setAccessibleName(f"Help on {section.title}")
        self._body = QWidget()
        self._fields = downward(self._body, spacing=10, margins=(4, 2, 4, 12))
        top = across()
        top.addWidget(self._header, 1)
        top.addWidget(helper)
        layout = downward(self, spacing=0)
        layout.addLayout(top)
        layout.addWidget(self._body)

    def covers(self, setting: str) -> bool:
        return any(field.covers(setting) for field in self.section.fields)

    @property
    def unbuilt(self) -> Sequence[Field]:
        return self.section.fields[len(self.views) :] if self.is_open else ()

    def build(self, most: int | None = None) -> None:
        for field in self.unbuilt[:most]:
            self.views.append(_FieldView(field, self._edit))
            self._fields.addWidget(self.views[-1])

    def refresh(self, context: Context, notes: Sequence[Note]) -> None:
        self.setVisible(bool(self.section.shown(context)))
        if self.is_open is None and self.section.opens(context):
            self.is_open = True
        for view in self.views if self.is_open else ():
            view.refresh(context, notes)
        # A folded section says how many of its settings are not the default, so that none acts unseen.
        keys = [field.key for field in self.section.fields if not field.path and not self.is_open]
        changed = sum(value_at(context.analysis, key) != value_at(_DEFAULTS, key) for key in keys)
        self._header.setText(f"{self.section.title} ({changed} set)" if changed else self.section.title)
        self._header.setChecked(bool(self.is_open))
        self._header.setIcon(QIcon(resources.path("down.svg" if self.is_open else "right.svg")))
        self._body.setVisible(bool(self.is_open))

    def _toggle(self) -> None:
        self.is_open = not self.is_open
        self.build()
        self.toggled.emit()


class SettingsForm(QWidget):
    """`edited` carries a new analysis and the title of the setting that was changed."""

    edited = Signal(object, str)
    help_wanted = Signal(str)

    def __init__(self, sections: Sequence[Section]) -> None:
        super().__init__()
        self._context = Context(Analysis())
        self._notes: Sequence[Note] = ()
        self._sections = [_SectionView(section, self._edit) for section in sections]
        self._more_fields = QTimer(self, singleShot=True)
        self._more_fields.timeout.connect(self._build_more)
        layout = downward(self, spacing=0)
        for section in self._sections:
            layout.addWidget(section)
            section.toggled.connect(self._refresh)
            section.help_wanted.connect(self.help_wanted)

    def show_settings(self, context: Context, notes: Sequence[Note]) -> None:
        """Each note shows beside its control. A section unfolds for a problem that stops the run."""
        if (context, notes) != (self._context, self._notes):
            self._context, self._notes = context, notes
            for section in self._sections:
                if any(note.severity == "error" and section.covers(note.setting) for note in notes):
                    section.is_open = True
            self._refresh()

    def reveal(self, setting: str) -> QWidget | None:
        """Unfolds the section that holds a setting, gives its control the focus, and returns it with its title."""
        section = next((section for section in self._sections if section.covers(setting)), None)
        if section is None:
            return None
        section.is_open = True
        section.build()
        self._refresh()
        view = next(view for view in section.views if view.field.covers(setting))
        view.editor.setFocus()
        return view

    def _refresh(self) -> None:
        for section in self._sections:
            section.refresh(self._context, self._notes)
        if any(section.unbuilt for section in self._sections):
            self._more_fields.start()
        else:
            tab_in_layout_order(self)

    def _build_more(self) -> None:
        """A field of each open section in a turn of the event loop, since all at once would hold up the window."""
        for section in self._sections:
            section.build(1)
        self._refresh()

    def _edit(self, field: Field, value: Any) -> None:
        analysis = with_value(self._context.analysis, field.path or field.key, value)
        self.edited.emit(field.then(self._context, Context(analysis)), wordings()[field.key].title)


def _merged(notes: Sequence[Note]) -> Note | None:
    if not notes:
        return None
    worst = gravest_first(notes)[0]
    return Note(worst.code, "\n".join(dict.fromkeys(note.message for note in notes)), worst.setting, worst.severity)
