"""A window that shows the manual. It follows links only to the manual's own pages."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QTextBlock, QTextCursor, QTextDocument, QTextFrameFormat, QTextTable
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLineEdit, QTextBrowser, QVBoxLayout, QWidget

from gui.help import manual
from gui.widgets.buttons import button
from gui.widgets.labels import describe

_IMAGE_WIDTH = 760
_IMAGE = re.compile(r"!\[[^]]*]\(([^)]+)\)")


class HelpViewer(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Driftline help")
        self.resize(parent.size() * 0.9)
        self.setMaximumWidth(_IMAGE_WIDTH + 140)
        self.history: list[Path] = []
        self.browser = QTextBrowser(openLinks=False)
        self.browser.setAccessibleName("Help page")
        self.browser.anchorClicked.connect(self._follow)
        self._back = button("&Back", "Return to the page before.", self._go_back)
        self._back.setShortcut(QKeySequence.StandardKey.Back)
        self._search = QLineEdit(placeholderText="Find on this page")
        describe(self._search, "Find on this page", "Type a word, then press Enter for each place that has it.")
        self._search.returnPressed.connect(lambda: self._find(self._search.text()))

        bar = QHBoxLayout()
        bar.addWidget(self._back)
        bar.addWidget(button("&Contents", "List every page.", lambda: self.show_page(manual.CONTENTS_PAGE)))
        bar.addStretch()
        bar.addWidget(self._search)
        layout = QVBoxLayout(self)
        layout.addLayout(bar)
        layout.addWidget(self.browser)

    def show_page(self, page: str | Path, at: str = "") -> None:
        """`at` is a heading's anchor or a setting's key."""
        path = manual.FOLDER / page
        if self.history[-1:] != [path]:
            self.history.append(path)
        self._back.setEnabled(len(self.history) > 1)
        self.show()
        self.raise_()
        self._render(path)
        for block in self._blocks():
            if at and at == (_anchor(block.text()) if block.blockFormat().headingLevel() else block.text()):
                self._scroll_to(block)
                break
        self.browser.setFocus()

    def _follow(self, link: QUrl) -> None:
        page = (self.history[-1].parent / link.path()) if link.path() else self.history[-1]
        if link.isRelative() and page.suffix == ".md" and page.is_file():
            self.show_page(page, link.fragment())

    def _go_back(self) -> None:
        self.history.pop()
        self.show_page(self.history[-1])

    def _find(self, text: str) -> None:
        if not self.browser.find(text):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(text)

    def _scroll_to(self, block: QTextBlock) -> None:
        cursor = QTextCursor(block)
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
        self.browser.setTextCursor(cursor)
        top = self.browser.document().documentLayout().blockBoundingRect(block).top()
        self.browser.verticalScrollBar().setValue(round(top) - 16)

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.browser.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _render(self, path: Path) -> None:
        text = path.read_text(encoding="utf-8")
        document = self.browser.document()
        document.setMarkdown(
            text, QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML
        )
        document.setDocumentMargin(20)
        for name in _IMAGE.findall(text):
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), self._fitted(path.parent / name))
        self._space_out()
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)

    def _fitted(self, path: Path) -> QImage:
        """Qt would draw a screenshot at full size, or shrink it without smoothing."""
        image, ratio = QImage(str(path)), self.devicePixelRatio()
        width = min(image.width(), _IMAGE_WIDTH, self.width() - 110)
        fitted = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
        fitted.setDevicePixelRatio(ratio)
        return fitted

    def _space_out(self) -> None:
        """Qt's Markdown is cramped, and takes no style sheet."""
        document = self.browser.document()
        edit = QTextCursor(document)
        edit.beginEditBlock()
        for block in self._blocks():
            look = block.blockFormat()
            if look.headingLevel() > 1:
                look.setTopMargin(20)
                look.setBottomMargin(6)
            look.setNonBreakableLines(False)
            QTextCursor(block).setBlockFormat(look)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                grid = table.format()
                grid.setCellPadding(5)
                grid.setCellSpacing(0)
                grid.setTopMargin(8)
                grid.setBottomMargin(8)
                grid.setBorderCollapse(True)
                grid.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                grid.setBorderBrush(self.palette().mid())
                table.setFormat(grid)
        edit.endEditBlock()


def _anchor(heading: str) -> str:
    """As GitHub makes it, so that the same links work in both places."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
