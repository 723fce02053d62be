"""A join that works as it stands, from the media file's layout and the values that it shares with the main data."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from engine.common.problems import Ambiguity
from engine.data.profiling.catalogue import catalogue, overview
from engine.data.profiling.proposals import likely_figures, likely_time, matching_columns
from engine.data.profiling.review import propose_across
from engine.data.summary import ColumnSummary
from engine.recipe.base import time_columns
from engine.recipe.data import Across, Data, Join
from engine.text.vocabulary import mentions_total, tells_units_apart, unit_named
from engine.work import Work

_CHANNEL = re.compile(r"channel|medi(um|a)|platform|campaign|type", re.IGNORECASE)
_DETAIL = re.compile(r"market|dma|region|state|count(y|ry)|area|city|station|daypart|program|creative|spot", re.I)
_MOST_SPLITS = 12
_SPOT_LOG = 1.5  # Rows for each date and column. Fewer repeats than this are rows entered twice.


class JoinProposal(NamedTuple):
    """`main` are the columns that a market can be matched on. `turning` is how the source would be turned."""

    join: Join
    source: tuple[ColumnSummary, ...]
    main: tuple[ColumnSummary, ...]
    turning: Across


def propose_join(data: Data, join: Join, is_new: bool, work: Work) -> JoinProposal:
    """A join whose columns are all in its source is left as it is. The layout is chosen only if it `is_new`."""
    _, turning, likely = propose_across(join.source, work)
    if is_new and likely:
        join = replace(join, source=replace(join.source, across=turning))
    groups = [column.name for column in catalogue(data, work) if column.categorical]
    main, source = catalogue(data, work, groups), catalogue(join.source, work)
    if not join.source_time or not set(join.source_inputs()) <= {column.name for column in source}:
        join = _with_rows(_with_figures(join, source), source, main, work)
        weekly = any(column.name == join.source_time and column.period == "week" for column in source)
        with suppress(Ambiguity):  # The join itself asks, and the dialog must still open.
            if weekly and overview(join.source, work).dated_by_end(join.source_time):
                join = replace(join, source_period="week", source_ends=True)
    return JoinProposal(join, source, main, join.source.across or turning)


def _with_figures(join: Join, source: Sequence[ColumnSummary]) -> Join:
    across = join.source.across
    time = across.time if across else likely_time(source)
    sums, averages = likely_figures(source, skip=(*time_columns(time), *(across.keep if across else ())))
    # A plan that writes its zeros means something else by a blank.
    writes_zeros = any(column.minimum == 0 for column in source if column.name in sums)
    return replace(join, source_time=time, sums=sums, averages=averages, blank_is_zero=not writes_zeros)


def _with_rows(join: Join, source: Sequence[ColumnSummary], main: Sequence[ColumnSummary], work: Work) -> Join:
    """What tells apart the rows of one date: a market to match, a channel and a measure to split by, or details."""
    if not join.source_time:
        return join
    figures = (*time_columns(join.source_time), *join.averages)
    free = [column for column in source if column.name not in figures and not unit_named(column.name)]
    ours, theirs = next(iter(matching_columns(main, free)), (None, None))
    labels = [each for each in source if each.kind == "text" and each.levels and each is not theirs]
    dataset, keys = overview(join.source, work), [*time_columns(join.source_time), *([theirs.name] if theirs else [])]

    def slots(columns: Sequence[ColumnSummary]) -> int:
        return int(dataset.cells([*keys, *(each.name for each in columns)]).max(initial=-1)) + 1

    units = [each for each in labels if tells_units_apart(each.name, each.levels) or all(map(unit_named, each.levels))]
    channels = [
        each
        for each in labels
        if each not in units
        and (each.distinct <= _MOST_SPLITS and not each.missing and not _DETAIL.search(each.name))
        and (_CHANNEL.search(each.name) or slots([*units, each]) > slots(units))
    ]
    channels.sort(key=lambda each: (not _CHANNEL.search(each.name), each.distinct == 1))
    split = [*channels[:1], *units]
    add_rows = slots(split) < len(dataset) and (
        slots(labels) == len(dataset) or len(dataset) > _SPOT_LOG * slots(split)
    )
    return replace(
        join,
        sums=tuple(name for name in join.sums if not theirs or name != theirs.name),
        by=ours and ours.name,
        source_by=theirs and theirs.name,
        absent_is_zero=bool(theirs),
        split_by=tuple(each.name for each in split) or None,
        add_rows=add_rows,
        skip_totals=add_rows and any(any(map(mentions_total, each.levels)) for each in labels if each not in split),
    )
