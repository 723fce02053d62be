"""The pages' work for the worker thread. Each job imports the engine as it starts, so that the window need not."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from engine.common.problems import Note
from engine.data.summary import ColumnSummary
from engine.recipe.data import Across, Data, DataFile, Join
from engine.recipe.reading import Reading
from engine.work import Work

if TYPE_CHECKING:
    from engine.data.profiling.join_proposal import JoinProposal
    from engine.data.profiling.review import Review

Columns = tuple[ColumnSummary, ...]


def columns(data: Data, complete: Collection[str], work: Work) -> Columns:
    from engine.data.profiling.catalogue import catalogue

    return catalogue(data, work, complete)


def source_columns(data: Data, model_columns: Sequence[str]) -> list[str]:
    from engine.data.profiling.review import source_columns

    return source_columns(data, model_columns)


def first_look(data: Data, work: Work) -> "Review":
    from engine.data.profiling.review import first_look

    return first_look(data, work)


def full_check(data: Data, model_columns: Sequence[str], work: Work) -> "Review | None":
    from engine.data.profiling.review import full_check

    return full_check(data, model_columns, work)


def try_last_steps(data: Data, count: int, work: Work) -> "Review":
    from engine.data.profiling.review import try_last_steps

    return try_last_steps(data, count, work)


def files_for(path: Path, readings: Sequence[Reading], work: Work) -> tuple[DataFile, ...]:
    from engine.data.profiling.review import files_for

    return files_for(path, readings, work)


def propose_across(data: Data, work: Work) -> tuple[Columns, Across, bool]:
    from engine.data.profiling.review import propose_across

    return propose_across(data, work)


def changes_between(old: Data, new: Data, model_columns: Sequence[str], work: Work) -> Note | None:
    from engine.data.profiling.review import changes_between

    return changes_between(old, new, model_columns, work)


def propose_join(data: Data, join: Join, is_new: bool, work: Work) -> "JoinProposal":
    from engine.data.profiling.join_proposal import propose_join

    return propose_join(data, join, is_new, work)


def read_alike(path: Path, known: Sequence[DataFile], work: Work) -> tuple[DataFile, ...]:
    from engine.data.profiling.review import read_alike

    return read_alike(path, known, work)
