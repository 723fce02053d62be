"""How quickly the window starts, how long its event loop stalls, and how soon it is usable after Cancel.

    python -m tests.benchmarks.window [ANALYSIS ...]

A stall is given by the clock, and then in the window's own processor time, which a busy machine does not inflate.
It measures both examples, the survey's with ten times the rows, and any saved analyses that are named. Each is
measured in a process of its own, so that the first use of every library counts. Needs a display, such as xvfb-run's.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

BARE = """
import pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = QMainWindow()
window.setCentralWidget(pyqtgraph.PlotWidget())
window.resize(1340, 720)
"""
DRIFTLINE = """
import main
from PySide6.QtWidgets import QApplication
from gui.application import create_window
app = QApplication([])
window = create_window()
"""
UNTIL_PAINTED = """
import os
window.show()
while not window.windowHandle().isExposed():
    app.processEvents()
window.repaint()
os._exit(0)
"""
STARTS = 7
CANCEL_AFTER_SECONDS = (0.1, 0.3, 0.6)


def start_up():
    seconds = {BARE: [], DRIFTLINE: []}
    for _ in range(STARTS):
        for script, times in seconds.items():
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", script + UNTIL_PAINTED], check=True)
            times.append(time.perf_counter() - began)
    bare, ours = map(statistics.median, seconds.values())
    print(f"Start-up: {ours:.2f} s, against {bare:.2f} s for a bare window: {ours / bare:.2f} times (limit 1.5)")


def longest_stall(window, act, until=None):
    """Milliseconds between ticks of a 2 ms timer, at worst, from `act` until the window is idle, by the clock and in
    processor time; and seconds in all."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    ticks, spent, loop, idle_ticks = [time.perf_counter()], [time.thread_time()], QEventLoop(), 0

    def tick():
        nonlocal idle_ticks
        ticks.append(time.perf_counter())
        spent.append(time.thread_time())
        idle_ticks = 0 if window.worker.busy or window.runner.running else idle_ticks + 1
        if idle_ticks > 20 or (until and ticks[-1] - ticks[0] > until):  # Painting the results counts too.
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    QTimer.singleShot(0, act)
    loop.exec()
    timer.stop()
    stalls = (1000 * max(later - earlier for earlier, later in pairwise(times)) for times in (ticks, spent))
    return *stalls, ticks[-1] - ticks[0]


def measure(path):
    from msgspec.structs import replace
    from PySide6.QtWidgets import QApplication

    from engine.running.outputs import BRIEFING, JSON, WORKBOOK
    from gui.application import create_window
    from gui.questions import with_model
    from tests.gui.user import wait_until

    app = QApplication([])
    window = create_window()
    sys.excepthook = sys.__excepthook__
    window.show()
    longest_stall(window, lambda: window.welcome(None))

    def report(name, act):
        stall, own, seconds = longest_stall(window, act)
        print(
            f"  {name:<16}{seconds:6.2f} s, longest stall {stall:4.0f} ms, {own:4.0f} its own (limit 100)", flush=True
        )

    def read_through():
        page = window.workbench.results.view.page
        for key in page.keys[::2]:
            page.go_to(key)
            wait_until(lambda: page.ready)

    def change_and_run(**settings):
        analysis = window.document.analysis
        window.document.change(with_model(analysis, replace(analysis.survey or analysis.counts, **settings)), "")
        window.runner.run()

    report("Read and fit", lambda: (window.open_paths([path]), window.runner.run()))
    report("Read the report", read_through)
    for theme in ("dark", "light"):
        report(f"{theme.title()} theme", lambda theme=theme: window.set_theme(theme))
    report("Help", window.help_on_focus)
    window.help.hide()
    for kind in (WORKBOOK, BRIEFING, JSON):
        target = Path(os.environ["DRIFTLINE_HOME"]) / f"export{kind.suffix}"
        report(kind.name, lambda kind=kind, target=target: window.exports.write(kind, window.runner.current, target))
    report("Bootstrap", lambda: change_and_run(bootstrap=20 if window.document.analysis.survey else 5000, seed=2))

    waits = []
    for seed, delay in enumerate(CANCEL_AFTER_SECONDS, 3):
        longest_stall(window, lambda seed=seed: change_and_run(bootstrap=100_000, seed=seed), until=delay)
        began = time.perf_counter()
        window.worker.cancel()
        app.processEvents()
        usable, freed = time.perf_counter() - began, []
        longest_stall(window, lambda freed=freed: window.worker.submit(now, freed.append, label="", channel="next"))
        waits.append((usable, freed[0] - began))
    usable, freed = (1000 * max(each) for each in zip(*waits, strict=True))
    print(f"  Cancel: usable after {usable:.0f} ms (limit 300); the next job starts after {freed:.0f} ms", flush=True)
    window.document.mark_saved(path)
    window.close()


def now(work):
    return time.perf_counter()


def examples(folder):
    from msgspec.structs import replace

    from engine.examples.bundled import write_example
    from engine.examples.survey import RESPONDENTS, simulate
    from engine.recipe.storage import load_analysis, save_analysis

    survey, large = write_example("survey", folder), folder / "ten times the survey.driftline"
    analysis = load_analysis(survey)
    simulate(rows=10 * RESPONDENTS).to_csv(folder / "large.csv", index=False)
    save_analysis(replace(analysis, data=analysis.data.with_files([folder / "large.csv"])), large)
    return [survey, write_example("quitline", folder), large]


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DRIFTLINE_HOME"] = folder
        start_up()
        for path in [*examples(Path(folder)), *map(Path, sys.argv[1:])]:
            print(path.stem, flush=True)
            script = "import sys, pathlib, tests.benchmarks.window as w; w.measure(pathlib.Path(sys.argv[1]))"
            subprocess.run([sys.executable, "-c", script, path], check=True)


if __name__ == "__main__":
    main()
