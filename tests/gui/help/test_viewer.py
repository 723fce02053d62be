import re

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument

from gui.frame.workbench import Step
from gui.help import manual


def test_f1_opens_the_help_on_the_control_with_the_focus(user, survey):
    user.control("Time").setFocus()
    user.menu("Help on this")
    assert user.window.help.browser.textCursor().selectedText() == "survey.time"
    user.control("Outline of the report").setFocus()
    user.menu("Help on this")
    assert user.window.help.browser.textCursor().selectedText() == "The report"


def test_every_step_has_a_page(user, survey):
    for step in Step:
        user.window.go_to(step)
        assert (manual.FOLDER / user.window.workbench.help_page()[0]).is_file()


def test_links_lead_to_pages_and_headings_but_never_outside(user):
    user.click("Who is being left behind? Read the tutorial")
    viewer = user.window.help
    images = re.findall(r"!\[.*?]\((.+?)\)", viewer.history[-1].read_text(encoding="utf-8"))
    drawn = [
        viewer.browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl(each)) for each in images
    ]
    assert drawn
    assert all(image.width() > 100 for image in drawn)

    viewer.browser.anchorClicked.emit(QUrl("window.md#saving-and-recovery"))
    assert viewer.browser.textCursor().selectedText() == "Saving and recovery"
    viewer.browser.anchorClicked.emit(QUrl("https://example.invalid/window.md"))
    user.click("Back")
    assert [page.name for page in viewer.history] == ["tutorial-survey.md"]
