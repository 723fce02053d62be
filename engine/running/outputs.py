"""Results to files, for the batch command and the window alike. A writer is imported only when it is wanted."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from engine.common.problems import InputError
from engine.common.saving import save_files
from engine.results.figures import Figure
from engine.results.report import Report, Results
from engine.work import Work

Draw = Callable[[Figure, Report], bytes]  # A figure as a PNG. It needs Qt, so the caller supplies it.


class OutputFormat(NamedTuple):
    name: str
    suffix: str
    contents: Callable[[Results, Draw, Work], bytes]


def _workbook(results: Results, draw: Draw, work: Work) -> bytes:
    from engine.export.workbook import workbook_bytes

    return workbook_bytes(results.shown, work)


def _briefing(results: Results, draw: Draw, work: Work) -> bytes:
    from engine.export.briefing import briefing_bytes

    return briefing_bytes(results.shown, draw, work)


def _json(results: Results, draw: Draw, work: Work) -> bytes:
    from engine.export.json_results import json_bytes

    return json_bytes(results)


WORKBOOK = OutputFormat("Excel workbook", ".xlsx", _workbook)
BRIEFING = OutputFormat("Word briefing", ".docx", _briefing)
JSON = OutputFormat("JSON tables", ".json", _json)


def refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Under whatever name or link. Nor may two outputs be one file."""
    taken = dict.fromkeys(inputs, "holds the data or the settings of this analysis")
    for output in outputs:
        for path, use in taken.items():
            if _same_file(path, output):
                raise InputError("overwrites_input", f'"{output.name}" {use}. Choose another name.')
        taken[output] = "is named for two outputs"


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def write_outputs(results: Results, targets: Mapping[OutputFormat, Path], draw: Draw, work: Work) -> None:
    """All of them or none."""
    contents = {path: kind.contents(results, draw, work) for kind, path in targets.items()}
    work.progress()  # The last chance to cancel.
    save_files(contents)
