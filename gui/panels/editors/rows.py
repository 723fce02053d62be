"""A list that the user adds to and removes from."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from gui.panels.context import Context, Options, Suits, columns
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice
from gui.panels.editors.simple import Name
from gui.panels.paths import with_value
from gui.widgets.buttons import button
from gui.widgets.layouts import across, downward
from gui.widgets.tab_order import controls_in_layout_order, tab_in_layout_order

_MOST_ROWS = 15  # Until all are asked for, since hundreds of rows would be slow to build and to scroll past.
_ROWS_AT_ONCE = 2  # More would hold up the window, so the rest follow in later turns of the event loop.
_ARROWS = (Qt.Key.Key_Up, Qt.Key.Key_Down)


class _Row(QFrame):
    def __init__(self, editor: Editor, change: Callable[[int, Any], None], remove: Callable[[int], None]) -> None:
        super().__init__()
        self.editor, self.index = editor, 0
        self.remove = button("✕", "Remove this from the list.", lambda: remove(self.index), "quiet")
        self.setProperty("role", "row")
        editor.edited.connect(lambda item: change(self.index, item))
        line = across(self, spacing=2, margins=(8, 3, 2, 3))
        line.addWidget(editor, 1)
        line.addWidget(self.remove)


class Rows(Editor):
    """A tuple, or a dict as its (key, value) pairs, with an editor for each item.

    `new` makes an item, from the user's pick among `options` if there are any.
    """

    def __init__(
        self, row: Callable[[], Editor], prompt: str, new: Callable[[Context, Any], Any], options: Options | None = None
    ) -> None:
        super().__init__()
        self._make_row, self._new = row, new
        self._wording = ("", "")
        self._limit: int | None = _MOST_ROWS
        self.rows: list[_Row] = []
        self._earlier = button("Show all", "Show the earlier entries too.", self._show_all, "link")
        self._list = downward(spacing=3)
        self._more_rows = QTimer(self, singleShot=True)
        self._more_rows.timeout.connect(self._show_again)
        self._adder = Choice(options, prompt) if options else button(prompt, "", lambda: self._add(None), "link")
        if isinstance(self._adder, Choice):
            self._adder.edited.connect(self._add)
            self._adder.box.installEventFilter(self)
        self.stack.addWidget(self._earlier)
        self.stack.addLayout(self._list)
        self.stack.addWidget(self._adder)
        self.setFocusProxy(self._adder)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """An arrow or a letter opens the list. Otherwise each press would add a column."""
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            assert isinstance(watched, QComboBox)
            if event.key() in _ARROWS or (event.text().isalnum() and not watched.isEditable()):
                watched.showPopup()
                watched.view().keyboardSearch(event.text())
                return True
        return False

    def explain(self, name: str, explanation: str) -> None:
        self._wording = (name, explanation)
        if isinstance(self._adder, Choice):
            self._adder.explain(f"{name}: add", explanation)
        else:
            super().explain(f"{name}: add", explanation)

    def refresh(self) -> None:
        name, explanation = self._wording
        shown = list(enumerate(self._items()))[-(self._limit or 0) :]
        self._earlier.setVisible(len(shown) < len(self.value))
        self._earlier.setText(f"Show all {len(self.value):,}")
        while len(self.rows) > len(shown):
            self.rows[-1].hide()
            self.rows.pop().deleteLater()
        for _ in shown[len(self.rows) :][:_ROWS_AT_ONCE]:
            self.rows.append(_Row(self._make_row(), self._change, self._remove))
            self._list.addWidget(self.rows[-1])
        if len(self.rows) < len(shown):
            self._more_rows.start()
        for row, (index, item) in zip(self.rows, shown, strict=False):
            key = item[0] if isinstance(self.value, dict) else item
            subject = f"{name}: {key if key and isinstance(key, str) else index + 1}"
            row.index = index
            row.editor.explain(subject, explanation)
            row.editor.show_value(item, self.context)
            row.remove.setAccessibleName(f"{subject}: remove")
        if isinstance(self._adder, Choice):
            self._adder.show_value(None, self.context)

    def _items(self) -> tuple[Any, ...]:
        return tuple(self.value.items()) if isinstance(self.value, dict) else self.value

    def _emit(self, items: tuple[Any, ...]) -> None:
        self.edited.emit(dict(items) if isinstance(self.value, dict) else items)

    def _add(self, picked: Any) -> None:
        before = len(self.value)
        self._emit((*self._items(), self._new(self.context, picked)))
        if picked is None and len(self.value) > before:  # A blank row, which is for typing in.
            boxes = (each for each in controls_in_layout_order(self.rows[-1]) if isinstance(each, QLineEdit))
            next(boxes, self).setFocus()

    def _change(self, index: int, item: Any) -> None:
        self._emit(with_value(self._items(), str(index), item))

    def _remove(self, index: int) -> None:
        self.setFocus()  # Ends any typing first, which would otherwise land in the row that moves up.
        self._emit(self._items()[:index] + self._items()[index + 1 :])

    def _show_all(self) -> None:
        self._limit = None
        self._show_again()

    def _show_again(self) -> None:
        self.show_value(self.value, self.context)
        tab_in_layout_order(self)


def column_list(suits: Suits, unused: bool = True) -> Rows:
    """With `unused` false, a column may have another role as well, as a year has among the strata."""
    on_offer = columns(suits, unused=unused)
    rows = Rows(
        Name,
        "Add a column…",
        lambda context, name: name,
        lambda context: {name: text for name, text in on_offer(context).items() if name not in rows.value},
    )
    return rows
