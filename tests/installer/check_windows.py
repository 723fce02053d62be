"""Tests the built installer and zip under Wine: python -m tests.installer.check_windows"""

import argparse
import math
import shutil
import sys
import tempfile
import time
from pathlib import Path

from python_calamine import CalamineWorkbook

from engine import __version__
from engine.examples.bundled import EXAMPLES, write_example
from installer.build import PORTABLE, RUNTIME, SETUP
from installer.tools import PROJECT, require, run
from resources import APPLICATION_ID, LAUNCHER
from tests.installer.claims import expect
from tests.installer.wine import TOOLS, Wine, fresh_wine, wait_for
from tests.reading.test_formats import WRAPPERS, WRITERS

_ENTRY = r"\Software\Microsoft\Windows\CurrentVersion\Uninstall\Driftline"
_FILE_TYPE = r"\Software\Classes\.driftline"
_UNINSTALLER = "Uninstall Driftline.exe"
_IN_USE = 32
_NATIVE = (sys.executable, str(PROJECT / "main.py"))
_SETTLING_SECONDS = 25  # For the example to be fitted and drawn, which cannot be seen from outside.


class Trial:
    def __init__(self, wine: Wine, dist: Path, scratch: Path) -> None:
        self.wine, self.dist = wine, dist
        self.documents = wine.drive / "Études 2024"
        self.documents.mkdir()
        for module in ("main", "numpy", "argparse"):
            (self.documents / f"{module}.py").write_text("raise SystemExit('A module of the current folder was run.')")
        self.analyses = [write_example(name, self.documents) for name in EXAMPLES]
        for analysis in self.analyses:
            run(*_NATIVE, "run", analysis, "--out", analysis.with_suffix(".linux.xlsx"))
        shutil.unpack_archive(dist / PORTABLE, wine.drive / "On a stick (E)")
        self.portable = wine.drive / "On a stick (E)" / "Driftline"
        wine.supply_missing_libraries(self.portable / RUNTIME / "Lib" / "site-packages" / "PySide6", scratch)

    def batch(self, folder: Path, *arguments: str, status: int = 0) -> str:
        return self.wine.run(folder / "driftline.cmd", *arguments, cwd=self.documents, status=status)

    def check_examples(self, folder: Path) -> None:
        before = _files(folder)
        for analysis in self.analyses:
            workbook, briefing = analysis.with_suffix(".xlsx"), analysis.with_suffix(".docx")
            self.batch(folder, "run", analysis.name, "--out", workbook.name, "--briefing", briefing.name)
            ours, theirs = _numbers(workbook), _numbers(analysis.with_suffix(".linux.xlsx"))
            same = ours.keys() == theirs.keys() and all(_close(ours[cell], theirs[cell]) for cell in ours)
            expect(same and len(ours) > 1000, f"{workbook.name} matches Linux in all {len(ours):,} numbers")
            workbook.unlink()
            shutil.move(briefing, self.dist / f"wine-{briefing.name}")
        self.batch(folder, "run", "absent.driftline", status=2)
        expect(_files(folder) == before, "running left nothing in the program's folder")

    def check_formats(self, folder: Path) -> None:
        for kind, wrapper in [*((kind, "bare") for kind in WRITERS), ("csv", "gzip"), ("xpt", "zip")]:
            WRITERS[kind](file := self.documents / f"données {wrapper}.{kind}")
            file = WRAPPERS[wrapper](file)
            found = self.batch(folder, "inspect", file.name)
            expect(found == run(*_NATIVE, "inspect", file), f"{file.name} reads as on Linux")

    def check_portable(self) -> None:
        self.check_examples(self.portable)
        launcher = self.wine.begin(self.portable / LAUNCHER)
        wait_for(lambda: self.wine.has_window("^Driftline$"), "the portable window")
        self.wine.close_windows("pythonw.exe")
        wait_for(lambda: launcher.poll() is not None, "the window to close")
        expect(launcher.returncode == 0, "the portable copy opens, and closes with no message")
        expect(not self.wine.registry(f"HKCU{_FILE_TYPE}"), "it registers nothing")
        self.wine.end_programs()
        calls = launcher.communicate()[1]
        expect(
            APPLICATION_ID in calls and calls.count("_SetValue") == 4, "it gives the taskbar its ID and its launcher"
        )

    def check_blocked_libraries(self) -> None:
        causes = {
            "Lib/site-packages/PySide6/Qt6Gui.dll": "DLL load failed",
            "Lib/site-packages/PySide6/plugins/platforms/qwindows.dll": "no Qt platform plugin",
            "python312.dll": "ended with status",
            "pythonw.exe": "could not be run",
        }
        for name, cause in causes.items():
            library = self.portable / RUNTIME / name
            hidden = library.rename(self.wine.drive / "blocked")
            launcher = self.wine.begin(self.portable / LAUNCHER)
            wait_for(self.shows_failure, "the launcher's message")
            self.wine.screenshot(self.dist / "wine-failure.png")
            self.wine.end_programs()
            launcher.communicate()
            (log,) = self.wine.drive.glob("users/*/AppData/Local/Driftline/errors.log")
            expect(cause in log.read_text(), f"without {library.name}, a message and a log")
            log.unlink()
            hidden.rename(library)

    def shows_failure(self) -> bool:
        if self.wine.has_window("^pythonw$"):  # Qt has a message of its own, which comes first.
            self.wine.close_windows("pythonw.exe")
        return self.wine.has_window("^Driftline has stopped$")

    def check_upgrade(self, earlier: Path) -> None:
        """It leaves this release installed."""
        self.wine.run(earlier, "/S")
        (folder,) = self.wine.drive.glob("users/*/AppData/Local/Programs/Driftline")
        saved = [self.batch(folder, "example", name, f"earlier {name}").strip() for name in ("survey", "quitline")]
        self.wine.run(self.dist / SETUP, "/S")
        expect(_files(folder) == _files(self.portable) | {Path(_UNINSTALLER)}, f"nothing is left of {earlier.name}")
        for analysis in saved:
            self.batch(folder, "run", analysis, "--json", "earlier.json")
        expect(len(self.shortcuts()) == 1, "its analyses still run, and there is one shortcut")

    def check_per_user(self) -> None:
        wine = self.wine
        wine.run(self.dist / SETUP, "/S")
        (folder,) = wine.drive.glob("users/*/AppData/Local/Programs/Driftline")
        expect(
            __version__ in wine.registry(f"HKCU{_ENTRY}") and not wine.registry(f"HKLM{_ENTRY}"), "installed per user"
        )
        expect(_files(folder) == _files(self.portable) | {Path(_UNINSTALLER)}, "it holds the same files as the zip")
        opener = wine.registry(r"HKCU\Software\Classes\Driftline.Analysis")
        expect(wine.registry(f"HKCU{_FILE_TYPE}") and LAUNCHER in opener, "analysis files are registered")
        self.check_examples(folder)
        self.check_formats(folder)
        self.check_window()

        own = {Path("my notes.txt"), Path("My data/calls.csv"), Path(RUNTIME, "Lib", "mine.txt")}
        for file in own:
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_text("mine")
        (folder / "driftline.cmd").write_text("@echo an earlier release")
        wine.run(self.dist / SETUP, "/S")
        expect(
            __version__ in self.batch(folder, "--version") and own < _files(folder), "upgraded, keeping users' files"
        )
        self.uninstall(folder, "HKCU")
        expect(_files(folder) == own and all(map(Path.exists, self.analyses)), "only the user's own files are left")

    def check_window(self) -> None:
        wine = self.wine
        wine.launch("start", wine.path(self.shortcuts()[0]))
        wait_for(lambda: wine.has_window("^Driftline$"), "the Start Menu's window")
        wine.run(self.dist / SETUP, "/S", status=_IN_USE)
        expect(wine.has_window("^Driftline$"), "the Start Menu opens the window, and an upgrade is refused meanwhile")
        wine.end_programs()

    def check_analysis_opens(self) -> None:
        """Wine follows only the file types that are registered for all users."""
        wine = self.wine
        wine.launch("start", wine.path(self.analyses[0]))
        wait_for(lambda: wine.has_window(".+ Driftline$"), "the analysis to open")
        time.sleep(_SETTLING_SECONDS)
        wine.screenshot(self.dist / "wine-window.png")
        expect(wine.has_window(".+ Driftline$"), f"an analysis file opens; look at {self.dist / 'wine-window.png'}")
        wine.end_programs()

    def check_all_users(self) -> None:
        self.wine.run(self.dist / SETUP, "/S", "/ALLUSERS")
        folder = self.wine.drive / "Program Files" / "Driftline"
        shared = [path.parts[len(self.wine.drive.parts)] for path in self.shortcuts()] == ["ProgramData"]
        registered = self.wine.registry(f"HKLM{_ENTRY}") and self.wine.registry(f"HKLM{_FILE_TYPE}")
        expect(shared and registered and __version__ in self.batch(folder, "--version"), "installed for all users")
        self.check_analysis_opens()
        self.uninstall(folder, "HKLM")
        wait_for(lambda: not folder.exists(), "the empty folder to go")

    def uninstall(self, folder: Path, hive: str) -> None:
        self.wine.launch(folder / _UNINSTALLER, "/S")  # It returns at once, and goes on from a copy of itself.
        wait_for(lambda: not self.wine.registry(hive + _ENTRY), "the uninstaller")
        expect(not self.shortcuts() and not self.wine.registry(hive + _FILE_TYPE), "uninstalled")

    def shortcuts(self) -> list[Path]:
        menus = ("users/*/AppData/Roaming", "ProgramData")
        return [file for menu in menus for file in self.wine.drive.glob(f"{menu}/Microsoft/**/Driftline.lnk")]


def _files(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def _numbers(workbook: Path) -> dict[tuple[str, int, int], float]:
    book = CalamineWorkbook.from_path(workbook)
    return {
        (name, row, column): cell
        for name in book.sheet_names
        for row, cells in enumerate(book.get_sheet_by_name(name, load_merged_cells=False).to_python())
        for column, cell in enumerate(cells)
        if isinstance(cell, float)
    }


def _close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-5, abs_tol=1e-7)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Needs {', '.join(TOOLS)}.")
    parser.add_argument("--dist", type=Path, default=PROJECT / "dist", metavar="FOLDER", help="where the build is")
    parser.add_argument("--earlier", type=Path, metavar="SETUP", help="an earlier release's installer, to upgrade from")
    options = parser.parse_args()
    dist = options.dist.resolve()
    require(TOOLS)
    if not (dist / SETUP).exists():
        raise SystemExit(f"There is no {dist / SETUP}. Run python -m installer.build first.")
    with tempfile.TemporaryDirectory() as scratch, fresh_wine(Path(scratch)) as wine:
        trial = Trial(wine, dist, Path(scratch))
        trial.check_portable()
        trial.check_blocked_libraries()
        if options.earlier:
            trial.check_upgrade(options.earlier.resolve())
        trial.check_per_user()
        trial.check_all_users()


if __name__ == "__main__":
    main()
