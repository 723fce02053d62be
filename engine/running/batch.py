"""`driftline run`: a saved analysis to its output files, with no display."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from engine.recipe.storage import load_analysis
from engine.running.outputs import Draw, OutputFormat, refuse_overwriting, write_outputs
from engine.running.run import run
from engine.work import Update, Work


def run_batch(path: Path, data: Sequence[Path] | None, targets: Mapping[OutputFormat, Path], draw: Draw) -> None:
    """Writes all of the outputs or none. With no output named, prints the findings."""
    analysis = load_analysis(path)
    inputs = [path, *analysis.data.paths(), *(data or ())]  # Files that `data` stands in for are still the user's.
    if data:
        analysis = replace(analysis, data=analysis.data.with_files([file.absolute() for file in data]))
    refuse_overwriting(inputs, targets.values())
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    work = Work(_show_progress) if on_terminal else Work()
    try:
        results = run(analysis, work)
        write_outputs(results, targets, draw, work)
    finally:
        if on_terminal:
            _show_progress(Update(""))
    for finding in () if targets else results.report.findings:
        print(finding)
    for note in results.report.notes:
        if note.severity == "warning":
            print(f"Check: {note.message}")


def _show_progress(update: Update) -> None:
    done = "" if update.fraction is None else f" {update.fraction:.0%}"
    print(f"{update.label + done:<60.60}", end="\r", file=sys.stderr, flush=True)
