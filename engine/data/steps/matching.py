"""Which of a joined file's rows go to which new column, and to which group of the main data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.common.arrays import Flags, Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.levels import place_key
from engine.data.steps.dated_rows import MOST_GROUPS, DatedRows
from engine.recipe.data import Join
from engine.text.phrases import listed, quoted


class Match(NamedTuple):
    """`source_rows` is None for a group that the joined file lacks."""

    main_rows: Flags
    source_rows: Flags | None


def splits(source: DatedRows, step: Join) -> dict[str, Flags]:
    """The rows of each combination of the splitting columns, under a name such as "TV GRPs"."""
    parts = {"": np.ones(len(source.rows), bool)}
    for name in step.split_columns():
        levels, codes = _filled_levels(source, name)
        crossed = [
            (f"{so_far} {level}".strip(), rows)
            for so_far, among in parts.items()
            for place, level in enumerate(levels)
            if (rows := among & (codes == place)).any()
        ]
        if len(parts := dict(crossed)) < len(crossed):
            raise InputError("name_taken", f"Two columns made from {quoted(step.split_columns())} would share a name.")
    return parts


def new_split_doubts(names: list[str], step: Join, title: str) -> Iterator[Note]:
    """A channel that is spelt anew would otherwise seem to have stopped."""
    known = set(map(place_key, step.splits or names))
    if step.split_by and (new := [name for name in names if place_key(name) not in known]):
        yield doubt(
            "new_codes",
            listed(new, 50),
            f"{title} has {quoted(new, 12)}, not there when the join was made. Each becomes a column, which the model "
            "uses only once you choose it. If one is another name for an old one, correct the file.",
        )


def matches(main: DatedRows, source: DatedRows, step: Join, title: str) -> tuple[list[Match], list[Note]]:
    if not step.by:
        return [Match(np.ones(len(main.rows), bool), np.ones(len(source.rows), bool))], []
    (ours, codes), (theirs, source_codes) = _levels(main, step.by), _filled_levels(source, step.source_by or step.by)
    our_keys, their_keys = ([place_key(level) for level in levels] for levels in (ours, theirs))
    found = []
    for place, key in enumerate(our_keys):
        same = [at for at, other in enumerate(their_keys) if other == key]
        if len(same) > 1 or (same and our_keys.count(key) > 1):
            alike = quoted([*(theirs[at] for at in same), *(each for each in ours if place_key(each) == key)])
            raise InputError("unclear_match", f"{alike} are too much alike to match. Spell each market in one way.")
        found.append(Match(codes == place, source_codes == same[0] if same else None))
    lacking = [level for level, key in zip(ours, our_keys, strict=True) if key not in their_keys]
    unused = [level for level, key in zip(theirs, their_keys, strict=True) if key not in our_keys]
    return found, list(_unmatched(lacking, unused, step, title))


def _unmatched(lacking: list[str], unused: list[str], step: Join, title: str) -> Iterator[Note]:
    absent = f"{title} has no rows for {quoted(lacking, 12)}"
    if lacking and unused:
        yield doubt(
            "join_unmatched",
            listed(unused, 50),
            f"{absent}, and its {quoted(unused, 12)} match nothing in the main data. If these are the same places "
            f'under other names, label the codes of "{step.by}" on the Prepare page to match.',
        )
    elif unused:
        message = f"The figures for {quoted(unused, 12)} in {title} match nothing in the main data, and are not joined."
        yield Note("join_unmatched", message, severity="warning")
    elif lacking and step.absent_is_zero:
        yield Note("join_unmatched", f"{absent}, where its amounts count as zero.")
    elif lacking:
        message = f"{absent}, so no figures are joined there. If nothing ran there, edit the join and count it as zero."
        yield Note("join_unmatched", message, severity="warning")


def _levels(series: DatedRows, name: str) -> tuple[list[str], Integers]:
    """A column's levels among the series' rows, and each row's place among them."""
    levels = series.dataset.categories(name, "", MOST_GROUPS)[series.rows].remove_unused_categories()
    return list(levels.categories), levels.codes


def _filled_levels(source: DatedRows, name: str) -> tuple[list[str], Integers]:
    levels, codes = _levels(source, name)
    if (unnamed := codes < 0).any():
        rows = source.dataset.describe_rows(source.rows[unnamed])
        raise InputError("no_split", f'"{name}" is blank in {rows}. Fill it in, or join without that column.')
    return levels, codes
