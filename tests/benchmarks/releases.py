"""Whole runs against the first release, turn by turn: xvfb-run -a python -m tests.benchmarks.releases [PART ...]

Both run the same analysis files. A PART may also be the path of an analysis that the first release can open.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from engine.examples.survey import SETTINGS, simulate
from tests.benchmarks.peer import compare, driftline
from tests.benchmarks.survey import with_design

FIRST_RELEASE = "1598ab1"
HERE = Path(__file__).parents[2]
DESIGN = {"weight": "weight", "strata": ["stratum"], "cluster": "cluster"}
TWO, TEN = {"varying": ["Age", "Alcohol"]}, {"varying": list(SETTINGS.factors), "basis_size": 19}
CHANGE_A_SETTING = """
import os, sys, time
from pathlib import Path
from msgspec.structs import replace
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication
from gui.application import create_window
from gui.questions import with_model
app, loop, window = QApplication([]), QEventLoop(), create_window()
window.show()
runner, answered = window.runner, []
runner.changed.connect(lambda: runner.current and loop.quit())
runner.previewed.connect(lambda report: report.findings and answered.append(time.perf_counter()))
window.open_paths([Path(sys.argv[1])])
loop.exec()
analysis = window.document.analysis
if model := analysis.survey:
    changes = [{"factors": {k: v for k, v in model.factors.items() if k != gone}} for gone in ("Sex", "Work", "Region")]
else:
    model, changes = analysis.counts, [{"holidays": country} for country in ("US", "SE", "AU")]
seconds = []
for change in changes:
    answered.clear()
    began = time.perf_counter()
    window.document.change(with_model(analysis, replace(model, **change)), "")
    runner.slow and runner.run()
    loop.exec()
    seconds.append(min([*answered, time.perf_counter()]) - began)
print(sorted(seconds)[1], flush=True)
os._exit(0)
"""


def whole_command(work, path, old, target, turns=1):
    arguments = ("run", path, "--out", old / "out.xlsx")
    runs = np.array([[driftline(*arguments, source=source) for source in (HERE, old)] for _ in range(turns)])
    (ours, memory), (theirs, their_memory) = runs.min(axis=0)
    compare(f"{work}, in {memory:,.0f} MB against {their_memory:,.0f}", ours, theirs, target)


def example(name, folder, old):
    driftline("example", name, folder / name, source=old)
    return next((folder / name).glob("*.driftline"))


def on_data(frame, folder, old, settings, **more):
    """The survey example's analysis, with other data and settings."""
    analysis = json.loads(example("survey", Path(tempfile.mkdtemp(dir=folder)), old).read_text()) | more
    analysis["survey"] |= settings
    analysis["data"]["files"] = [{"path": "data.csv"}]
    if frame is not None:
        frame.to_csv(folder / "data.csv", index=False)
    (folder / "a.driftline").write_text(json.dumps(analysis))
    return folder / "a.driftline"


def examples(folder, old):
    for name in ("survey", "quitline"):
        path = example(name, folder, old)
        whole_command(f"The first release's {name} example", path, old, 1, turns=5)
        environment = os.environ | {"DRIFTLINE_HOME": str(folder / "home"), "PYTHONPATH": ""}
        command = [sys.executable, "-c", CHANGE_A_SETTING, path]
        seconds = (float(subprocess.check_output(command, cwd=each, env=environment)) for each in (HERE, old))
        compare("From a changed setting to its answer", *seconds, 4)


def millions(folder, old):
    frame = with_design(simulate(rows=3_000_000))
    whole_command("3,000,000 rows with a design", on_data(frame, folder, old, DESIGN | TWO), old, 2.5)
    whole_command("The same, with ten varying", on_data(None, folder, old, DESIGN | TEN), old, 6)


def regions(folder, old):
    frame = simulate()
    frame["State"] = np.random.default_rng(3).integers(50, size=len(frame))
    whole_command("Fifty regions", on_data(frame, folder, old, {"basis_size": None}, repeat={"by": "State"}), old, 3)


def main(names):
    parts = {part.__name__: part for part in (examples, millions, regions)}
    with tempfile.TemporaryDirectory() as temporary:
        folder, old = Path(temporary), Path(temporary, "first release")
        subprocess.run(["git", "archive", "-o", folder / "old.tar", FIRST_RELEASE], cwd=HERE, check=True)
        shutil.unpack_archive(folder / "old.tar", old)
        for package in (source / name for source in (HERE, old) for name in ("engine", "gui")):
            compileall.compile_dir(package, quiet=1)
        for name in names or parts:
            if name in parts:
                parts[name](folder, old)
            else:
                whole_command(Path(name).stem, Path(name).absolute(), old, 3, turns=3)


if __name__ == "__main__":
    main(sys.argv[1:])
