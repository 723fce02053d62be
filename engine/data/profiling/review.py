"""What the Data and Prepare pages show, even of a recipe that stops part of the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from engine.common.problems import InputError, Note
from engine.data.accounting import accounting_table
from engine.data.combining.wide_to_long import likely_to_stay
from engine.data.dataset import Dataset
from engine.data.loading import load_dataset, trace
from engine.data.profiling.catalogue import catalogue, overview, summarise
from engine.data.profiling.code_changes import difference
from engine.data.summary import ColumnSummary
from engine.reading.preview import Preview, Request
from engine.reading.previewing import preview
from engine.reading.tables import sheet_names
from engine.recipe.data import Across, Data, DataFile
from engine.recipe.reading import Reading
from engine.results.tables import Table
from engine.text.names import name_key
from engine.text.phrases import listed
from engine.work import Work

_LAYOUTS_TRIED = 3


@dataclass(frozen=True, eq=False)
class Review:
    """`steps_done` is the number of steps that `dataset` has been through. Among the notes is what stopped the next."""

    dataset: Dataset | None = None
    columns: tuple[ColumnSummary, ...] = ()
    notes: tuple[Note, ...] = ()
    steps_done: int = 0
    accounting: Table | None = None


def first_look(data: Data, work: Work) -> Review:
    """Every column, quickly: from the first rows of large files."""
    try:
        dataset = overview(data, work)
    except InputError as error:
        if not error.note.setting.startswith("data.steps."):
            return Review(notes=(error.note,))
        earlier = first_look(data.before(int(error.note.setting.rpartition(".")[2])), work)
        return replace(earlier, notes=(*earlier.notes, error.note))
    look = Review(dataset, catalogue(data, work), steps_done=len(data.steps))
    return look if dataset.sampled else replace(look, notes=dataset.notes, accounting=_accounting(dataset))


def full_check(data: Data, model_columns: Sequence[str], work: Work) -> Review | None:
    """Every row of the columns that the model and the steps use. None if there are none yet."""
    present = overview(data, work)
    made = (name for step in data.steps for name in (step.output(), *step.inputs()) if name)
    columns = list(dict.fromkeys([*model_columns, *filter(present.spelling, made)]))
    if not columns and not data.steps:
        return None
    dataset = load_dataset(data, columns, work)
    # In a few columns, such as only the dates, different files can look alike.
    judge = dataset if model_columns else present
    notes = (*(n for n in judge.notes if n.code == "overlap"), *(n for n in dataset.notes if n.code != "overlap"))
    return Review(dataset, (), notes, len(data.steps), _accounting(dataset))


def try_last_steps(data: Data, count: int, work: Work) -> Review:
    """The outcome of the steps that are being edited, with the notes that they alone give."""
    last = data.steps[-1]
    made = [name] if (name := last.output()) else []
    dataset = load_dataset(data, made, work)
    own = [f"data.steps.{len(data.steps) - back}" for back in range(1, count + 1)]
    notes = tuple(note for note in dataset.notes if note.setting in own)
    columns = tuple(summarise(dataset, name) for name in made)
    return Review(dataset, columns, notes, len(data.steps))


def source_columns(data: Data, model_columns: Sequence[str]) -> list[str]:
    """The columns of the main files that the model or any step reads."""
    outputs = filter(None, (step.output() for step in data.steps))
    return trace(data.steps, [*model_columns, *outputs])[0] or []


def changes_between(old: Data, new: Data, model_columns: Sequence[str], work: Work) -> Note | None:
    """Names the codes that replacing a file brings to the columns in use."""
    in_use = source_columns(new, model_columns)
    try:
        before, after = ({each.name: each for each in catalogue(data.before(0), work, in_use)} for data in (old, new))
    except InputError:  # The page's own review reports a new file that cannot be read.
        return None
    found = {name: difference(after[name], before.get(name)) for name in in_use if name in after}
    changes = [f'"{name}" ({text})' for name, text in found.items() if text and after[name].categorical]
    message = f"The new file differs from the old in {listed(changes)}. Check those columns against its codebook."
    return Note("codes_differ", message, "data.files", "warning") if changes else None


def files_for(path: Path, readings: Sequence[Reading], work: Work) -> tuple[DataFile, ...]:
    """An entry for each table chosen. Where several sheets are chosen, later ones are read too."""
    *others, last = (DataFile(str(path.absolute()), reading) for reading in readings)
    several = len({reading.sheet for reading in readings}) > 1
    sheets = sheet_names(path, work, last.reading.member)
    return (*others, msgspec.structs.replace(last, known_sheets=sheets or None, read_new_sheets=several))


def read_alike(path: Path, known: Sequence[DataFile], work: Work) -> tuple[DataFile, ...]:
    """The file's entries, if the choices made for one of `known` give it the same columns and leave nothing to ask."""
    for file in list({file.path: file for file in known if file.exists()}.values())[::-1][:_LAYOUTS_TRIED]:
        old = preview(Path(file.path), Request(file.reading), work)
        sheet = file.reading.sheet if len(old.sheets) > 1 else None
        # Where the sheets are months, their names differ, and the wizard's own proposal finds them.
        is_by_sheet = sum(each.path == file.path for each in known) > 1
        reading = msgspec.structs.replace(file.reading, sheet=None if is_by_sheet else sheet)
        new = preview(path, Request(reading), work)
        if new.readings and _layout(new) == _layout(old) and is_by_sheet == (len(new.readings) > 1):
            return files_for(path, new.readings, work)
    return ()


def _layout(shown: Preview) -> object:
    """A question about any column is a difference too."""
    columns = {name_key(each.name): (each.type, each.problem and each.problem.message) for each in shown.columns}
    return columns, len(shown.tables), len(shown.members)


def propose_across(data: Data, work: Work) -> tuple[tuple[ColumnSummary, ...], Across, bool]:
    """The files' own columns, how to turn them into rows, and whether they look as if they need it."""
    columns = catalogue(Data(data.files), work)
    keep = likely_to_stay([column.name for column in columns])
    likely = len(columns) - len(keep) >= 3 and not any(column.kind == "date" for column in columns)
    return columns, Across(keep), likely


def _accounting(dataset: Dataset) -> Table:
    table = accounting_table(dataset, (), int(dataset.keep.sum()))
    steps = table["step"].copy()
    steps[-1] = "Rows ready for the model"
    return replace(table, values={**table.values, "step": steps})
