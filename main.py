"""The `driftline` command: opens the window, or runs a batch.

Each command imports what it needs as it starts, so the window does not wait for pandas, nor a batch for Qt.
"""

import argparse
import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engine import __version__
from engine.common.problems import InputError

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def open_window(options: argparse.Namespace) -> int:
    try:
        from gui.application import start

        return start(options.file)
    except Exception as error:  # On Windows, the launcher shows a message for any status but 0.
        from gui.files.error_log import details, log, log_file

        log(details(error))
        print(f"Driftline could not start: {error!r}\nThe details are in {log_file()}.", file=sys.stderr)
        return FAILED


def run_analysis(options: argparse.Namespace) -> int:
    gc.set_threshold(100_000)  # Collecting during imports and exports took a sixth of a short run, and freed little.
    atexit.register(gc.freeze)  # The collection as Python exits took another tenth.
    from engine.running.batch import run_batch
    from engine.running.outputs import BRIEFING, JSON, WORKBOOK
    from gui.plots import figure_png

    targets = {WORKBOOK: options.out, BRIEFING: options.briefing, JSON: options.json}
    run_batch(options.analysis, options.data, {kind: path for kind, path in targets.items() if path}, figure_png)
    return 0


def inspect_file(options: argparse.Namespace) -> int:
    from engine.reading.inspection import inspect

    print(json.dumps(inspect(options.file, options.sheet), indent=2))
    return 0


def write_example(options: argparse.Namespace) -> int:
    from engine.examples.bundled import write_example

    print(write_example(options.name, options.folder))
    return 0


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="driftline",
        description="With no command, opens the window, on a saved analysis or a data file if one is given.",
    )
    parser.add_argument("--version", action="version", version=f"Driftline {__version__}")
    commands = parser.add_subparsers(title="commands")

    window = commands.add_parser("open", help="open the window (the default)")
    window.add_argument("file", type=Path, nargs="?", metavar="FILE")
    window.set_defaults(command=open_window)

    run = commands.add_parser("run", help="run a saved analysis with no display")
    run.add_argument("analysis", type=Path, metavar="ANALYSIS")
    run.add_argument("--data", type=Path, nargs="+", action="extend", metavar="FILE", help="replace its main files")
    run.add_argument("--out", type=Path, metavar="R.xlsx", help="write the workbook")
    run.add_argument("--briefing", type=Path, metavar="R.docx", help="write the Word briefing")
    run.add_argument("--json", type=Path, metavar="R.json", help="write every table as JSON")
    run.set_defaults(command=run_analysis)

    inspect = commands.add_parser("inspect", help="print, as JSON, how a file would be read")
    inspect.add_argument("file", type=Path, metavar="FILE")
    inspect.add_argument("--sheet", metavar="NAME")
    inspect.set_defaults(command=inspect_file)

    example = commands.add_parser("example", help="write an example analysis and its simulated data")
    example.add_argument("name", choices=["survey", "campaign", "quitline", "markets"])
    example.add_argument("folder", type=Path, metavar="FOLDER")
    example.set_defaults(command=write_example)

    has_command = bool(arguments) and (arguments[0] in commands.choices or arguments[0].startswith("-"))
    return parser.parse_args(arguments if has_command else ["open", *arguments])


def _explain(error: OSError) -> str:
    if error.filename:
        return f'"{error.filename}" could not be used ({error.strerror}). Check that you have access to its folder.'
    try:
        print(end="", flush=True)
    except OSError:
        with suppress(OSError):
            sys.stdout.close()  # Python would otherwise try the unwritten text again as it exits, and fail aloud.
    return f"The output could not be written ({error.strerror}). Send it to a file, on a disk that has room."


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Fits use one anyway, and the others spin as they start.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack the letters of a user's labels.
    try:
        status: int = options.command(options)
        print(end="", flush=True)  # So that a closed pipe or a full disk shows here, and not as Python exits.
        return status
    except InputError as error:
        key = json.dumps(error.note.confirmation, ensure_ascii=False)
        way_on = f' If the data are right, say so in the window, or add {key} to "confirmed" in the analysis file.'
        print(f"{error}{way_on if error.note.confirmation else ''}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        print(_explain(error), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
