"""The import wizard: find the table, then check its columns."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QProgressBar, QWidget, QWizard

from engine.recipe.reading import Reading
from engine.work import Update
from gui.importing.columns_page import ColumnsPage
from gui.importing.session import ImportSession
from gui.importing.table_page import TablePage
from gui.widgets.labels import describe
from gui.worker import Worker

_SUFFIXES = "csv tsv tab txt dat xlsx xlsm xls xlsb ods xpt sas7bdat sav zsav dta parquet gz zip"
FILE_FILTER = f"Data files ({' '.join(f'*.{suffix}' for suffix in _SUFFIXES.split())});;All files (*)"

_SIZE = QSize(1180, 660)
_PROGRESS_WIDTH = 220
_PROPOSED = Reading()


class ImportWizard(QWizard):
    def __init__(
        self, worker: Worker, path: Path | str, reading: Reading = _PROPOSED, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.session = ImportSession(worker, Path(path), reading, self)
        self.setWindowTitle(f"Import {Path(path).name}")
        self.setWizardStyle(QWizard.WizardStyle.ModernStyle)  # Windows' own is unreadable in dark mode.
        self.setOption(QWizard.WizardOption.NoBackButtonOnStartPage)
        self.table_page, self.columns_page = TablePage(self.session), ColumnsPage(self.session)
        self.addPage(self.table_page)
        self.addPage(self.columns_page)
        for which, explanation in (
            (QWizard.WizardButton.BackButton, "Go back to finding the table."),
            (QWizard.WizardButton.NextButton, "Go on to check the columns."),
            (QWizard.WizardButton.FinishButton, "Use the table as shown. The file itself is never changed."),
            (QWizard.WizardButton.CancelButton, "Stop reading, and close without importing."),
        ):
            describe(self.button(which), self.buttonText(which).strip("<> ").replace("&", ""), explanation)
        self.progress = QProgressBar(self, textVisible=False)
        self.progress.setFixedSize(_PROGRESS_WIDTH, 10)
        describe(self.progress, "Reading the file", "Cancel stops it.")
        worker.progressed.connect(self._show_progress)
        self.session.changed.connect(self._show_busy)
        self.resize(_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        self.session.ask()
        self.table_page.cells.setFocus()  # Otherwise Cancel has it, being the only button that can be pressed yet.

    def readings(self) -> tuple[Reading, ...]:
        """One for each chosen sheet or table."""
        return self.session.preview.readings

    def done(self, result: int) -> None:
        if self.session.busy and result == QWizard.DialogCode.Rejected:
            self.session.stop()
        super().done(result)

    def _show_busy(self) -> None:
        self.progress.setRange(0, 0)
        self.progress.move(16, self.height() - 28)
        self.progress.setVisible(self.session.busy)
        self.progress.raise_()

    def _show_progress(self, update: Update) -> None:
        if self.session.busy and update.fraction is not None:
            self.progress.setRange(0, 100)
            self.progress.setValue(round(100 * update.fraction))
