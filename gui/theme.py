"""The light and dark looks."""

from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

import resources

THEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}

_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_Role = QPalette.ColorRole
# Each colour's light and dark values, and the palette roles that take it. resources/style.qss uses the names.
_COLOURS = {
    "window": ("#f5f6f8", "#1c2026", (_Role.Window, _Role.AlternateBase)),
    "base": ("#ffffff", "#262b33", (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.Light)),
    "text": ("#1b2430", "#e6e9ee", (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText)),
    "muted": ("#5a6573", "#a3adba", (_Role.PlaceholderText,)),
    "faint": ("#a0a8b3", "#667080", (_Role.Dark,)),
    "edge": ("#b9c1cc", "#515b69", (_Role.Mid,)),
    "line": ("#dde1e7", "#39414d", (_Role.Midlight,)),
    "tint": ("#e6eef6", "#2b3746", ()),
    "accent": ("#0f68a8", "#2272b3", (_Role.Highlight, _Role.Accent)),
    "pressed": ("#0b5488", "#1b5f97", ()),
    "link": ("#0f62a0", "#7dbcf0", (_Role.Link, _Role.LinkVisited)),
}
_SIZES = {"large": 1.9, "big": 1.55, "medium": 1.25, "firm": 1.1}  # Of type, against the system's.


def apply_theme(theme: str) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    app.styleHints().setColorScheme(_SCHEMES.get(theme, Qt.ColorScheme.Unknown))  # For the title bar.
    dark = _SCHEMES.get(theme, app.styleHints().colorScheme()) == Qt.ColorScheme.Dark
    colours = {name: dark_value if dark else light_value for name, (light_value, dark_value, _) in _COLOURS.items()}

    palette = QPalette(QColor(colours["base"]), QColor(colours["window"]))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    for name, (_, _, roles) in _COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(colours[name]))
    for role in _COLOURS["text"][2]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["faint"]))

    size = app.font().pointSizeF()
    sheet = Template(Path(resources.path("style.qss")).read_text(encoding="utf-8")).substitute(
        colours, folder=resources.path(""), **{name: round(size * scale) for name, scale in _SIZES.items()}
    )
    if sheet != app.styleSheet():
        if not app.styleSheet():
            app.setStyle("Fusion")
        app.setPalette(palette)
        app.setStyleSheet(sheet)
