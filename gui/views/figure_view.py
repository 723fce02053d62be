"""One figure, with its editable title, its caption, and the ways to take it away."""

import re
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QFont, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QWidget

from engine.common.saving import save_files
from engine.export.drawing import drawing_of
from engine.results.figures import Figure
from engine.results.formats import printable
from engine.results.report import Report
from gui.plots.canvas import Canvas
from gui.plots.images import figure_image, figure_png, figure_svg
from gui.widgets.buttons import button
from gui.widgets.labels import describe, label
from gui.widgets.layouts import downward
from gui.widgets.problem_label import ProblemLabel
from gui.worker import Worker

_IMAGE_KINDS = {"PNG image, 300 dpi (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}
_ZOOM_HELP = "To zoom, drag a box on the plot, turn the wheel with Ctrl, or press + and -. Double-click to reset."


class FigureView(QWidget):
    title_edited = Signal(str, str)

    def __init__(self, worker: Worker, parent: QWidget) -> None:
        super().__init__(parent)
        self._worker = worker
        self._shown: tuple[Figure, Report] | None = None
        self.title = QLineEdit()
        bold = QFont()
        bold.setBold(True)
        self.title.setFont(bold)
        describe(
            self.title, "Figure title", "Type to change the title, here and in every export. Clear it to undo that."
        )
        self.title.editingFinished.connect(self._finish_title)
        self.canvas, self.caption, self.problem = Canvas(self), label("", "hint"), ProblemLabel()
        self.reset_button = button("Reset zoom", _ZOOM_HELP, self.canvas.reset_zoom)
        self.reset_button.setEnabled(False)
        self.canvas.zoom_changed.connect(self.reset_button.setEnabled)
        self.copy_button = button("Copy", "Copies the figure as a picture, for Word or PowerPoint.", self.copy)
        self.save_button = button("Save…", "Saves the figure as a 300 dpi PNG or as SVG.", self._choose_file)
        top = QHBoxLayout()
        for widget in (self.title, self.reset_button, self.copy_button, self.save_button):
            top.addWidget(widget)
        layout = downward(self)
        layout.addLayout(top)
        for part in (self.problem, self.canvas, self.caption):
            layout.addWidget(part)

    def show_figure(self, figure: Figure, report: Report) -> None:
        if self._shown == (figure, report):
            return
        if self._shown and self._shown[0].name != figure.name:
            self._finish_title()
            self.canvas.reset_zoom()
        self._shown = figure, report
        if not self.title.isModified():  # A refresh must not wipe what is being typed.
            self.title.setText(printable(figure.title))
            self.title.setCursorPosition(0)
        self.caption.setText(printable(figure.caption))
        self.problem.show_note(None)
        self.canvas.setAccessibleName(figure.title)
        self.canvas.setAccessibleDescription(f"{figure.caption} {_ZOOM_HELP}")
        self.canvas.show_drawing(drawing_of(figure, report))

    def set_current(self, current: bool) -> None:
        self.copy_button.setEnabled(current)
        self.save_button.setEnabled(current)

    def copy(self) -> None:
        assert self._shown
        shown, clipboard = self._shown, QGuiApplication.clipboard()
        self._worker.submit(
            lambda _: figure_image(*shown), clipboard.setImage, label="Copying the figure", channel="copy"
        )

    def save(self, path: Path) -> None:
        assert self._shown
        shown, encode = self._shown, figure_svg if path.suffix.lower() == ".svg" else figure_png
        self._worker.submit(
            lambda _: save_files({path: encode(*shown)}),
            self.problem.show_note,
            self.problem.show_note,
            label="Saving the figure",
            channel=f"save {path}",
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_button.click()
        else:
            super().keyPressEvent(event)

    def _choose_file(self) -> None:
        name = " ".join(re.findall(r"[\w-]+", self.title.text()))[:80] or "Figure"
        dialog = QFileDialog(self, "Save the figure", name, ";;".join(_IMAGE_KINDS))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(".png")
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(_IMAGE_KINDS[kind]))
        if dialog.exec() and self.save_button.isEnabled():
            self.save(Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()

    def _finish_title(self) -> None:
        if self._shown and self.title.isModified():
            self.title.setModified(False)
            self.title_edited.emit(self._shown[0].name, self.title.text().strip())
            if not self.title.text().strip():
                self.title.setText(printable(self._shown[0].title))
