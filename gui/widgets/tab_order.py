"""Qt tabs through controls in the order they were made, which is wrong for rows that are added later."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget


def tab_in_layout_order(widget: QWidget) -> None:
    for first, second in pairwise(controls_in_layout_order(widget)):
        QWidget.setTabOrder(first, second)


def controls_in_layout_order(widget: QWidget) -> Iterator[QWidget]:
    return _controls(widget, widget.layout())


def _controls(owner: QWidget, layout: QLayout | None) -> Iterator[QWidget]:
    """Never by `itemAt`: PySide keeps its wrapper of an item after Qt has freed the item, and may then crash."""
    if layout is None:
        return
    children = (each for each in (*owner.children(), *layout.children()) if isinstance(each, QWidget | QLayout))
    places = {layout.indexOf(each): each for each in children if each is not layout}
    for each in (places[place] for place in sorted(places) if place >= 0):
        if isinstance(each, QLayout):
            yield from _controls(owner, each)
        elif each.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield each
        else:
            yield from _controls(each, each.layout())
