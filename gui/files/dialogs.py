"""Questions and messages about files."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from engine.common.problems import Note

Role = QMessageBox.ButtonRole


def ask(parent: QWidget, question: str, detail: str, answers: Mapping[Role, str]) -> Role:
    """The first answer is the default, and Escape gives the one that rejects."""
    box = QMessageBox(
        QMessageBox.Icon.Warning, "Driftline", "\n\n".join(filter(None, (question, detail))), parent=parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(text, role) for role, text in answers.items()]
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return box.buttonRole(box.clickedButton()) if box.clickedButton() else Role.RejectRole


def tell(parent: QWidget, note: Note) -> None:
    ask(parent, note.message, "", {Role.RejectRole: "OK"})


def choose_sources(parent: QWidget, title: str, folder: Path, kinds: str) -> list[Path]:
    dialog = QFileDialog(parent, title, str(folder), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return _chosen(dialog)


def choose_target(parent: QWidget, kind: str, proposal: Path) -> Path | None:
    """The name always ends as `proposal` does."""
    dialog = QFileDialog(parent, f"Save the {kind}", str(proposal.parent), f"{kind} (*{proposal.suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(proposal.suffix)
    dialog.selectFile(proposal.name)
    path = next(iter(_chosen(dialog)), None)
    if path is None or path.suffix.lower() == proposal.suffix:
        return path
    # Qt takes the end of "Report v1.2" for a suffix, so it has not asked about replacing the real target.
    path = path.with_name(path.name + proposal.suffix)
    answers = {Role.RejectRole: "Cancel", Role.AcceptRole: "Replace"}
    if path.exists() and ask(parent, f'"{path.name}" exists. Replace it?', "", answers) != Role.AcceptRole:
        return None
    return path


def _chosen(dialog: QFileDialog) -> list[Path]:
    accepted = dialog.exec()
    dialog.deleteLater()
    return [Path(name) for name in dialog.selectedFiles()] if accepted else []
