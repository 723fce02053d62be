"""One figure, with its editable title, its caption, and the ways to take it away."""

import re
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from engine.common.saving import save_files
from engine.export.drawing import drawing_of
from engine.results.figures import Figure
from engine.results.formats import printable
from engine.results.report import Report
from gui.plots.canvas import Canvas
from gui.plots.images import figure_image, figure_png, figure_svg
from gui.views.block import Block, briefing_tick
from gui.views.contents import Entry
from gui.views.desk import Desk
from gui.views.prose import OneLine, Prose
from gui.views.title import Title
from gui.widgets.buttons import button
from gui.widgets.labels import describe
from gui.widgets.layouts import across, downward
from gui.widgets.problem_label import ProblemLabel

_IMAGE_KINDS = {"PNG image, 300 dpi (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}
_LOWEST_PLOT, _TALLEST_PLOT, _FITTING_STEPS = 110, 480, 3
_ZOOM_HELP = "To zoom, drag a box on the plot, turn the wheel with Ctrl, or press + and -. Double-click to reset."


class FigureView(Block):
    usual_height = 440
    widest = 960

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(desk, parent)
        self._shown: tuple[Figure, Report] | None = None
        self.title, self.subtitle, self.caption = Title(), Prose(desk, "hint"), Prose(desk, "hint")
        self.canvas, self.source, self.problem = Canvas(self), OneLine("hint"), ProblemLabel()
        self.reset_button = button("Reset zoom", _ZOOM_HELP, self.canvas.reset_zoom, "link")
        self.copy_button = button("Copy", "Copies the figure as a picture, for Word or PowerPoint.", self.copy, "link")
        self.save_button = button("Save…", "Saves the figure as a 300 dpi PNG or as SVG.", self._choose_file, "link")
        self.briefing, self.zero = briefing_tick(), QCheckBox("From zero")
        self.zero.setProperty("role", "hint")
        describe(self.zero, "From zero", "Whether the axis starts at zero, here and in every export.")
        under = across(spacing=8)
        for widget in (self.copy_button, self.save_button, self.briefing, self.zero, self.reset_button):
            under.addWidget(widget)
        under.addWidget(self.source, 1)
        under.addStretch()
        layout = downward(self, spacing=1)
        for part in (self.title, self.subtitle, self.problem, self.canvas, self.caption):
            layout.addWidget(part)
        layout.addLayout(under)
        for widget in (self.reset_button, self.zero, self.briefing):
            widget.hide()

        self.canvas.zoom_changed.connect(self.reset_button.setVisible)
        self.canvas.zoom_changed.connect(self._write_caption)
        self.title.edited.connect(lambda title: desk.retitle(self.figure, title))
        self.briefing.clicked.connect(lambda wanted: desk.put_in_briefing(self.figure, wanted))
        self.zero.clicked.connect(lambda wanted: desk.start_at_zero(self.figure, wanted))

    @property
    def figure(self) -> Figure:
        assert self._shown
        return self._shown[0]

    def fill(self, entry: Entry) -> None:
        figure = entry.items[0]
        assert isinstance(figure, Figure)
        self.show_figure(figure, entry.report, next(iter(entry.in_briefing), None))

    def show_figure(self, figure: Figure, report: Report, in_briefing: bool | None) -> None:
        if self._shown and self.figure.name != figure.name:
            self.canvas.reset_zoom()
        self._shown = figure, report
        self.title.setText(printable(figure.title))
        self.subtitle.say(figure.subtitle)
        describe(self.canvas, figure.title, f"{figure.caption} {_ZOOM_HELP}")
        self.canvas.setToolTip("")  # It reads out the values under the pointer instead.
        self.source.say(report.source_line)
        self.briefing.setVisible(in_briefing is not None)
        self.briefing.setChecked(bool(in_briefing))
        self.zero.setVisible(figure.zero or figure.name in self.desk.analysis.close_ups)
        self.zero.setChecked(figure.zero)
        self.problem.show_note(None)
        self.canvas.show_drawing(drawing_of(figure, report))
        self._write_caption()

    def fit_height(self, height: int) -> int:
        """Returns the height that it reached. It takes a few steps, since stacked panels do not grow in proportion."""
        canvas, around = self.canvas, self.heightForWidth(self.width()) - self.canvas.height()
        for _ in range(_FITTING_STEPS):
            plot = min(max(canvas.tallest + height - around - canvas.height(), _LOWEST_PLOT), _TALLEST_PLOT)
            if canvas.page and plot != canvas.tallest:
                canvas.tallest = plot
                canvas.show_drawing(canvas.drawing)
        return int(around + canvas.height())

    def set_current(self, current: bool) -> None:
        self.copy_button.setEnabled(current)
        self.save_button.setEnabled(current)

    def copy(self) -> None:
        assert self._shown
        shown, clipboard = self._shown, QGuiApplication.clipboard()
        self.desk.worker.submit(
            lambda _: figure_image(*shown), clipboard.setImage, label="Copying the figure", channel="copy"
        )

    def save(self, path: Path) -> None:
        assert self._shown
        shown, encode = self._shown, figure_svg if path.suffix.lower() == ".svg" else figure_png
        self.desk.worker.submit(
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

    def _write_caption(self) -> None:
        if page := self.canvas.page:
            zoom = "Zoom in for more detail." if page.drawing.averaged_by else ""
            self.caption.say(" ".join(filter(None, (self.figure.caption, page.key, zoom))))

    def _choose_file(self) -> None:
        name = " ".join(re.findall(r"[\w-]+", self.title.text()))[:80] or "Figure"
        dialog = QFileDialog(self, "Save the figure", str(self.desk.folder / name), ";;".join(_IMAGE_KINDS))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(".png")
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(_IMAGE_KINDS[kind]))
        if dialog.exec() and self.save_button.isEnabled():
            self.save(Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()
