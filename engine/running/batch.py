"""`driftline run`: a saved analysis to its output files, with no display."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from engine.common.problems import InputError
from engine.common.saving import save_files
from engine.recipe.storage import load_analysis
from engine.results.figures import Figure
from engine.results.report import Report, Results
from engine.running.run import run
from engine.work import Update, Work

Draw = Callable[[Figure, Report], bytes]


def run_batch(
    path: Path,
    data: Sequence[Path] | None,
    workbook: Path | None,
    briefing: Path | None,
    json: Path | None,
    draw: Draw | None,
) -> None:
    """Writes all of the outputs or none. With no output named, prints the findings."""
    analysis = load_analysis(path)
    if data:
        analysis = replace(analysis, data=analysis.data.with_files([file.absolute() for file in data]))
    _refuse_overwriting([path, *(Path(file.path) for file in analysis.data.each_file())], [workbook, briefing, json])
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    work = Work(_show_progress) if on_terminal else Work()
    try:
        results = run(analysis, work)
        save_files(_outputs(results, workbook, briefing, json, draw, work))
    finally:
        if on_terminal:
            _show_progress(Update(""))
    for finding in () if workbook or briefing or json else results.report.findings:
        print(finding)
    for note in results.report.notes:
        if note.severity == "warning":
            print(f"Check: {note.message}")


def _refuse_overwriting(inputs: list[Path], outputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise InputError("same_file", f'"{output}" is already an input or output of this run. Choose another name.')
        taken.add(output.resolve())


def _outputs(
    results: Results, workbook: Path | None, briefing: Path | None, json: Path | None, draw: Draw | None, work: Work
) -> dict[Path, bytes]:
    """Each writer's library is imported only if its output is wanted."""
    contents = {}
    if workbook:
        from engine.export.workbook import workbook_bytes

        contents[workbook] = workbook_bytes(results, work)
    if briefing and draw:
        from engine.export.briefing import briefing_bytes

        contents[briefing] = briefing_bytes(results, draw, work)
    if json:
        from engine.export.json_results import json_bytes

        contents[json] = json_bytes(results)
    return contents


def _show_progress(update: Update) -> None:
    done = "" if update.fraction is None else f" {update.fraction:.0%}"
    print(f"{update.label + done:<60.60}", end="\r", file=sys.stderr, flush=True)
