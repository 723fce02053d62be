"""How long each export takes, and how long showing results holds up the window.

    python -m tests.benchmarks.outputs [ANALYSIS ...]

It measures both examples, made-up results with 50 levels, 41,640 hours and 50 regions, and any saved analyses that are
named. Times are processor times, the least of three.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.examples.bundled import EXAMPLES, write_example
from engine.export.briefing import briefing_bytes
from engine.export.json_results import json_bytes
from engine.export.workbook import workbook_bytes
from engine.recipe.storage import load_analysis
from engine.running.run import run
from engine.work import Work
from gui.document import Document
from gui.plots.images import figure_png
from gui.views.results_view import ResultsView
from gui.worker import Worker
from tests.export.sample_results import report, results

EXPORTS = (
    lambda shown: workbook_bytes(shown, Work()),
    lambda shown: briefing_bytes(shown, figure_png, Work()),
    json_bytes,
)


def seconds(act, *arguments):
    began = time.thread_time()
    act(*arguments)
    return time.thread_time() - began


def longest_stall(app, shown):
    """The longest turn of the event loop while every figure and table is visited."""
    worker = Worker()
    view = ResultsView(Document(), worker)
    view.resize(930, 600)
    view.show()

    def turns(act, argument):
        return [seconds(act, argument), *(seconds(app.processEvents) for _ in range(10))]

    stalls = turns(view.show_results, shown)
    for key in view.page.keys:
        stalls += turns(view.page.go_to, key)
    view.close()
    worker.shut_down()
    return max(stalls)


def cases(folder):
    for path in [*(write_example(name, folder) for name in EXAMPLES), *map(Path, sys.argv[1:])]:
        yield path.stem, run(load_analysis(path), Work())
    yield "50 levels", results(report([f"Level {number}" for number in range(50)], times=120))
    yield "41,640 hours", results(report(periods=41_640))
    yield "50 regions", results(parts={f"Region {number}": report(periods=1000, times=120) for number in range(50)})


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    print("| Results | Cells | Workbook | Briefing | JSON | Longest stall |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, shown in cases(Path(folder)):
            tables = [table for each in (shown.report, *shown.parts.values()) for table in each.tables]
            cells = sum(len(table) * len(table.columns) for table in tables)
            times = " | ".join(f"{min(seconds(export, shown) for _ in range(3)):.2f} s" for export in EXPORTS)
            print(f"| {name} | {cells:,} | {times} | {1000 * longest_stall(app, shown):.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
