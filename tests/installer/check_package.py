"""Uses a new installation outside the checkout: python -m tests.installer.check_package"""

import argparse
import os
import sys
import tempfile
import zipfile
from pathlib import Path

from installer.tools import PROJECT, run
from tests.installer.claims import expect

_OPEN_WINDOW = """
from PySide6.QtWidgets import QApplication
from gui.application import create_window
app = QApplication([])
window = create_window()
window.show()
app.processEvents()
assert not app.windowIcon().pixmap(32).isNull()
window.close()
"""


def check(source: str, scratch: Path) -> None:
    programs = scratch / "environment" / ("Scripts" if os.name == "nt" else "bin")
    run(sys.executable, "-m", "venv", programs.parent)
    python, driftline = programs / "python", programs / "driftline"
    target = f"git+{PROJECT.as_uri()}"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, PROJECT)
        target = str(next(scratch.glob("*.whl")))
    run(python, "-m", "pip", "install", "--no-compile", target)

    bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    bare |= {"QT_QPA_PLATFORM": "offscreen", "DRIFTLINE_HOME": str(scratch / "home")}
    installed = Path(run(python, "-c", "import main; print(main.__file__)", cwd=scratch, env=bare).strip()).parent
    expect(installed.resolve().is_relative_to(scratch.resolve()), f"installed from {source} in a new environment")
    shipped = run("git", "ls-files", "resources", "docs", cwd=PROJECT).splitlines()
    expect(all((installed / name).exists() for name in shipped), f"all {len(shipped)} icons and help files are there")
    for name in ("survey", "campaign", "quitline"):
        analysis = run(driftline, "example", name, name, cwd=scratch, env=bare).strip()
        run(driftline, "run", analysis, "--out", f"{name}.xlsx", "--briefing", f"{name}.docx", cwd=scratch, env=bare)
        parts = [
            part for suffix in ("xlsx", "docx") for part in zipfile.ZipFile(scratch / f"{name}.{suffix}").namelist()
        ]
        expect({"xl/charts/chart1.xml", "word/media/image1.png"} <= set(parts), f"the {name} example runs and exports")
    run(python, "-c", _OPEN_WINDOW, cwd=scratch, env=bare)
    print("ok: the window opens, with its icon")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git"], help="git installs the last commit, from a local URL")
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as scratch:
        check(source, Path(scratch))


if __name__ == "__main__":
    main()
