"""A throwaway Windows, under Wine on a virtual screen. Nothing here is shipped."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from installer.tools import conda_environment, run

TOOLS = {
    "micromamba": "from conda-forge",
    "wine": "Debian's wine and wine64",
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
    "import": "imagemagick",
    "x86_64-w64-mingw32-ld": "binutils-mingw-w64-x86-64",
}

_ICU = 78
_PATIENCE_SECONDS = 300
_RETURN_ZERO = ".text\n.globl zero\nzero: xor %eax, %eax\nret\n"


class Wine:
    def __init__(self, prefix: Path, display: str) -> None:
        self.drive = prefix / "drive_c"
        self.env = {
            **os.environ,
            "DISPLAY": display,
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # Wine's own C runtime and WMI lack calls that numpy and pandas make. Its menus would be the desktop's.
            "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d;ucrtbase,mscms=n,b;_wmi.pyd=d",
        }
        self.env.pop("QT_QPA_PLATFORM", None)

    def run(self, *command: str | Path, cwd: Path | None = None, status: int = 0) -> str:
        return run("wine", *command, cwd=cwd, env=self.env, status=status)

    def launch(self, *command: str | Path) -> None:
        """For a program that leaves a window open."""
        subprocess.run(
            ["wine", *command], env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
        )

    def begin(self, program: Path) -> subprocess.Popen[str]:
        """Does not wait. Its stderr is Wine's record of the shell's calls that it only pretends to carry out."""
        quiet, env = subprocess.DEVNULL, self.env | {"WINEDEBUG": "-all,fixme+shell,fixme+shcore"}
        return subprocess.Popen(
            ["wine", program], env=env, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, text=True
        )

    def close_windows(self, *programs: str) -> None:
        """As their Close buttons would, in this prefix alone."""
        for program in programs:
            subprocess.run(["wine", "taskkill", "/im", program], env=self.env, capture_output=True)

    def path(self, path: Path) -> str:
        return "C:\\" + "\\".join(path.relative_to(self.drive).parts)

    def registry(self, key: str) -> str:
        """Its values, or nothing if there is no such key."""
        done = subprocess.run(["wine", "reg", "query", key, "/s"], env=self.env, capture_output=True)
        return done.stdout.decode(errors="replace") if done.returncode == 0 else ""

    def has_window(self, title: str) -> bool:
        search = ["xdotool", "search", "--onlyvisible", "--name", title]
        return subprocess.run(search, env=self.env, capture_output=True).returncode == 0

    def screenshot(self, file: Path) -> None:
        run("import", "-window", "root", file, env=self.env)

    def end_programs(self) -> None:
        """Those of this prefix alone."""
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=self.env, capture_output=True)

    def supply_missing_libraries(self, qt: Path, scratch: Path) -> None:
        """Stands in for the parts of Windows 10 that Wine 8 lacks. `qt` is the folder of Qt's libraries."""
        system = self.drive / "windows" / "system32"
        real = conda_environment(scratch / "icu", f"icu={_ICU}", "ucrt", windows=True) / "Library" / "bin"
        self.end_programs()
        for pattern in (f"icu[du][tc]{_ICU}.dll", "ucrtbase.dll"):
            for library in real.glob(pattern):
                (system / library.name).unlink(missing_ok=True)
                shutil.copy(library, system)
        stand_ins = {
            "bcryptprimitives": ["ProcessPrng = advapi32.SystemFunction036"],
            "icuuc": [f"{name} = icuuc{_ICU}.{name}_{_ICU}" for name in _imports(qt, "icuuc.dll")],
            "mscms": [f"{name} = zero" for name in _imports(qt, "mscms.dll")],
        }
        (scratch / "zero.s").write_text(_RETURN_ZERO)
        run("x86_64-w64-mingw32-as", "zero.s", "-o", "zero.o", cwd=scratch)
        for name, exports in stand_ins.items():
            (scratch / f"{name}.def").write_text("\n".join(["EXPORTS", *exports, ""]))
            target = system / f"{name}.dll"
            run("x86_64-w64-mingw32-ld", "--shared", "-e", "0", "zero.o", f"{name}.def", "-o", target, cwd=scratch)


@contextmanager
def fresh_wine(scratch: Path) -> Iterator[Wine]:
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    with subprocess.Popen(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        wine = Wine(scratch / "prefix", f":{server.stdout.readline().strip()}")
        try:
            wine.launch("winecfg", "-v", "win10")
            yield wine
        finally:
            wine.end_programs()
            server.terminate()


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {what}.")
        time.sleep(0.5)


def _imports(folder: Path, library: str) -> list[str]:
    """The functions that the DLLs in a folder take from `library`."""
    listing = run("x86_64-w64-mingw32-objdump", "-p", *folder.glob("Qt6*.dll"), *folder.glob("plugins/platforms/*"))
    blocks = re.findall(rf"DLL Name: {library}\n.*\n((?:.+\n)+)", listing, re.IGNORECASE)
    return sorted({line.split()[-1] for block in blocks for line in block.splitlines()})
