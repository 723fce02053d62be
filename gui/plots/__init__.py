"""Draws a Figure, on screen and as an image."""

from engine.results.figures import Figure
from engine.results.report import Report


def figure_png(figure: Figure, report: Report) -> bytes:
    """Imports Qt only when a figure is wanted, so that a batch run without a briefing does without it."""
    from gui.plots import images

    return images.figure_png(figure, report)
