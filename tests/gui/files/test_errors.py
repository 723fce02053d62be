import sys

from PySide6.QtWidgets import QApplication, QMessageBox

from gui.files.errors import report_error
from main import main


def fail_on(value):
    try:
        float(value)
    except ValueError as error:
        raise KeyError(value) from error


def test_an_unexpected_error_is_shown_and_logged_without_data_values(user, home):
    try:
        fail_on("Jane Doe")
    except KeyError as error:
        report_error(user.window, error)
        report_error(user.window, error)
    (box,) = user.window.findChildren(QMessageBox)
    next(button for button in box.buttons() if button.text() == "Copy details").click()
    for text in ((home / "errors.log").read_text(), QApplication.clipboard().text()):
        assert all(word in text for word in ("KeyError", "ValueError", "in fail_on"))
        assert "Jane" not in text


def test_a_library_that_cannot_be_loaded_is_named_in_the_log(home, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "gui.application", raising=False)
    monkeypatch.setitem(sys.modules, "PySide6.QtGui", None)
    assert main([]) == 1
    assert "PySide6.QtGui" in (home / "errors.log").read_text()
    assert str(home / "errors.log") in capsys.readouterr().err
