"""A figure's title, which wraps like any text, and turns into a box to type in when it is clicked."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QLabel, QLineEdit

from gui.widgets.labels import describe

_HELP = "Click to change the title, here and in every export. Clear it to undo that."


class Title(QLabel):
    edited = Signal(str)

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "item title")
        self.setMinimumWidth(1)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.IBeamCursor)
        self.setToolTip(_HELP)
        self.box = QLineEdit(self)
        describe(self.box, "Figure title", _HELP)
        self.box.hide()
        self.box.editingFinished.connect(self._finish)
        self.box.installEventFilter(self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._edit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space, Qt.Key.Key_F2):
            self._edit()
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self.box.setModified(False)
            self._finish()
            return True
        if event.type() == QEvent.Type.FocusOut and not self.box.isModified():
            self.box.hide()  # Untouched, it would not say that editing has finished.
        return False

    def _edit(self) -> None:
        self.box.setText(self.text())
        self.box.setGeometry(self.rect())
        self.box.show()
        self.box.selectAll()
        self.box.setFocus()

    def _finish(self) -> None:
        changed = self.box.isModified()
        self.box.setModified(False)
        if self.box.hasFocus():
            self.setFocus()
        self.box.hide()
        if changed:
            self.edited.emit(self.box.text().strip())
