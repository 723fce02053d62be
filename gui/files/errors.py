"""An unexpected error in the window: a short message, with details to copy."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from gui.files.error_log import details, log, log_file


def report_error(window: QWidget, error: BaseException) -> None:
    if window.findChild(QMessageBox, "unexpected"):
        return  # An error in painting would otherwise open a box for every frame.
    text = details(error)
    log(text)
    box = QMessageBox(QMessageBox.Icon.Critical, "Driftline", "Something unexpected went wrong.", parent=window)
    box.setObjectName("unexpected")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText(
        "Your settings and files are safe. If it happens again, send the details to whoever supports Driftline for "
        f"you. They hold none of your data, and are also kept in {log_file()}."
    )
    box.setDetailedText(text)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Close))
    copy = box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QApplication.clipboard().setText(text))
    box.show()
