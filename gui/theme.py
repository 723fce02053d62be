"""The light and dark looks."""

import re
import time
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

import resources

THEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}

_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_Role = QPalette.ColorRole
# Each colour's light and dark values, and the palette roles that take it. resources/style.qss uses the names, which
# stand for their first roles. Qt has no role for a tint or a pressed button, so those borrow two that nothing draws.
_COLOURS = {
    "window": ("#f5f6f8", "#1c2026", (_Role.Window, _Role.AlternateBase)),
    "base": ("#ffffff", "#262b33", (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.Light)),
    "text": ("#1b2430", "#e6e9ee", (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText)),
    "muted": ("#5a6573", "#a3adba", (_Role.PlaceholderText,)),
    "faint": ("#a0a8b3", "#667080", (_Role.Dark,)),
    "edge": ("#b9c1cc", "#515b69", (_Role.Mid,)),
    "line": ("#dde1e7", "#39414d", (_Role.Midlight,)),
    "tint": ("#e6eef6", "#2b3746", (_Role.BrightText,)),
    "accent": ("#0f68a8", "#2272b3", (_Role.Highlight, _Role.Accent)),
    "pressed": ("#0b5488", "#1b5f97", (_Role.LinkVisited,)),
    "link": ("#0f62a0", "#7dbcf0", (_Role.Link,)),
}
_SIZES = {"large": 1.9, "big": 1.55, "medium": 1.25, "firm": 1.1}  # Of type, against the system's.
_TURN_SECONDS = 0.02


def apply_theme(theme: str) -> None:
    """Only the palette changes. A new style sheet would restyle thousands of widgets in one turn of the event loop."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    app.styleHints().setColorScheme(_SCHEMES.get(theme, Qt.ColorScheme.Unknown))  # For the title bar.
    palette = _palette(dark=_SCHEMES.get(theme, app.styleHints().colorScheme()) == Qt.ColorScheme.Dark)
    if not app.styleSheet():
        app.setStyle("Fusion")
        app.setPalette(palette)
        app.setStyleSheet(_style_sheet(app.font().pointSizeF()))
    elif palette.window() != app.palette().window():
        app.setPalette(palette)
        QTimer.singleShot(0, lambda: _restyle(sorted(app.allWidgets(), key=_in_view)))


def _palette(dark: bool) -> QPalette:
    colours = {name: QColor(on_dark if dark else on_light) for name, (on_light, on_dark, _) in _COLOURS.items()}
    palette = QPalette(colours["base"], colours["window"])
    palette.setColor(_Role.HighlightedText, QColor("white"))
    for name, (_, _, roles) in _COLOURS.items():
        for role in roles:
            palette.setColor(role, colours[name])
    for role in _COLOURS["text"][2]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colours["faint"])
    return palette


def _style_sheet(points: float) -> str:
    roles = {name: re.sub(r"\B([A-Z])", r"-\1", roles[0].name).lower() for name, (_, _, roles) in _COLOURS.items()}
    return Template(Path(resources.path("style.qss")).read_text(encoding="utf-8")).substitute(
        {name: f"palette({role})" for name, role in roles.items()},
        folder=resources.path(""),
        **{name: round(points * scale) for name, scale in _SIZES.items()},
    )


def _in_view(widget: QWidget) -> bool:
    return not widget.visibleRegion().isEmpty()


def _restyle(widgets: list[QWidget]) -> None:
    """From the last, a few in each turn. A widget keeps the colours that the palette had when it was last polished."""
    deadline = time.monotonic() + _TURN_SECONDS
    while widgets and time.monotonic() < deadline:
        if isValid(widget := widgets.pop()):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
            QWidget.update(widget)
    if widgets:
        QTimer.singleShot(1, lambda: _restyle(widgets))  # With 0, clicks and painting could wait for the last.
