"""Builds the Windows installer and the portable zip, on Linux: python -m installer.build"""

import argparse
import shutil
import tempfile
from pathlib import Path, PureWindowsPath

from engine import __version__
from installer.notices import notices
from installer.runtime import assemble
from installer.tools import HERE, PROJECT, require, run
from resources import APPLICATION_ID, LAUNCHER

TOOLS = {"micromamba": "from conda-forge", "makensis": "Debian's nsis, 3.08 or later"}
SETUP, PORTABLE = f"Driftline-{__version__}-setup.exe", f"Driftline-{__version__}-portable.zip"
RUNTIME = "driftline-runtime"
MOST_MEGABYTES = 130


def build(out: Path, scratch: Path, sign: str) -> None:
    program = scratch / "Driftline"
    print("Assembling Python and the libraries", flush=True)
    environment = assemble(program / RUNTIME, scratch)
    texts = {
        "driftline.cmd": (HERE / "driftline.cmd").read_text(),
        "Driftline licence.txt": (PROJECT / "LICENSE").read_text(),
        "Driftline third-party notices.txt": notices(program / RUNTIME / "Lib" / "site-packages", environment),
    }
    for name, text in texts.items():
        (program / name).write_text(text, "utf-8", newline="\r\n")
    _makensis("launcher.nsi", OUT=program / LAUNCHER, SIGN=sign)

    print("Packing the zip and the installer", flush=True)
    (scratch / "removals.nsh").write_text(removals(program), "utf-8-sig")
    _makensis("setup.nsi", OUT=scratch / SETUP, PROGRAM=program, REMOVALS=scratch / "removals.nsh", SIGN=sign)
    shutil.make_archive(str((scratch / PORTABLE).with_suffix("")), "zip", scratch, program.name)
    out.mkdir(parents=True, exist_ok=True)
    for name in (SETUP, PORTABLE):
        megabytes = (scratch / name).stat().st_size / 1e6
        print(f"{shutil.move(scratch / name, out / name)}: {megabytes:.0f} MB")
        if megabytes > MOST_MEGABYTES:
            raise SystemExit(f"{name} is over {MOST_MEGABYTES} MB.")


def removals(program: Path) -> str:
    """The uninstaller's instructions. Each file goes by name, and a folder only if that leaves it empty."""
    lines = []
    for path in sorted(program.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(program))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def _makensis(script: str, **defined: str | Path) -> None:
    shared = {"VERSION": __version__, "ICON": PROJECT / "resources" / "driftline.ico"}
    names = {**shared, "RUNTIME": RUNTIME, "LAUNCHER": LAUNCHER, "APPLICATION_ID": APPLICATION_ID, **defined}
    run("makensis", "-V2", "-WX", *(f"-D{name}={value}" for name, value in names.items() if value), HERE / script)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Needs {' and '.join(TOOLS)}.")
    parser.add_argument("--out", type=Path, default=PROJECT / "dist", metavar="FOLDER")
    parser.add_argument("--sign", type=Path, metavar="PROGRAM", help="called with each .exe, to sign it in place")
    options = parser.parse_args()
    require(TOOLS)
    with tempfile.TemporaryDirectory() as scratch:
        build(options.out, Path(scratch), str(options.sign.resolve()) if options.sign else "")


if __name__ == "__main__":
    main()
