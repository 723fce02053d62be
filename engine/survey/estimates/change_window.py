"""The two times between which change is reported."""

import numpy as np

from engine.common.arrays import Floats
from engine.common.problems import InputError, Note
from engine.recipe.survey import Moment, Survey
from engine.survey.estimates.direct import Direct
from engine.survey.estimates.reliability import suppression
from engine.survey.inputs.records import Records
from engine.survey.inputs.timeline import Timeline

_FAR_FROM_DATA = 0.15  # of the whole span


def change_window(
    timeline: Timeline, pooled: Records, overall: Direct, settings: Survey
) -> tuple[tuple[float, float], tuple[Note, ...]]:
    """By default, the first and last times at which `pooled` has a reliable `overall` estimate.

    A region whose own `timeline` is shorter gets the part that it has, with a note.
    """
    reliable = ~suppression(overall, settings.reliability)[0].astype(bool)[pooled.period_of_wave]
    times = pooled.timeline.times[reliable] if reliable.sum() > 1 else pooled.timeline.times
    return chosen_window(timeline, pooled.timeline, times, settings)


def chosen_window(
    timeline: Timeline, pooled: Timeline, times: Floats, settings: Survey
) -> tuple[tuple[float, float], tuple[Note, ...]]:
    """`times` are those of `pooled` that have a usable overall estimate."""
    start = times[0] if settings.change_from is None else _near_data(pooled, settings.change_from, "from")
    end = times[-1] if settings.change_to is None else _near_data(pooled, settings.change_to, "to")
    own_start, own_end = max(start, timeline.times[0]), min(end, timeline.times[-1])
    if own_start >= own_end:
        message = "The change must be from an earlier time to a later one, with data between them. Choose others."
        raise InputError("change_order", message, "survey.change_from")
    span = f"{timeline.label(own_start)} to {timeline.label(own_end)}"
    notes: tuple[Note, ...] = ()
    if (own_start, own_end) != (start, end):
        notes = (Note("change_window", f"There are data for change only from {span}.", "repeat.by", "warning"),)
    elif (times[[0, -1]] != pooled.times[[0, -1]]).any() and settings.change_from == settings.change_to:
        message = f"Change is measured from {span}, since the estimates outside that are missing or unreliable."
        notes = (Note("reliable_window", message, "survey.change_from"),)
    return (float(own_start), float(own_end)), notes


def _near_data(timeline: Timeline, moment: Moment, end: str) -> float:
    time = timeline.find(moment, f"survey.change_{end}")
    nearest = timeline.times[np.abs(timeline.times - time).argmin()]
    if abs(nearest - time) > _FAR_FROM_DATA * timeline.span:
        raise InputError(
            "time_between_waves",
            f'"{moment}" is too far from any survey for its prevalence to be known. '
            f"Choose a time with data, such as {timeline.label(nearest)}.",
            f"survey.change_{end}",
        )
    return time
