"""Times each reader against the bare library call that reads the same columns, on simulated files.

    python -m tests.benchmarks.reading [--scale 0.25] [--folder KEEP_FILES_HERE] [NAME ...]

Driftline's time includes finding the table, typing the columns and the file's checksum. "Stall" is the longest that
another Python thread, as the window's would be, is kept waiting.
"""

import argparse
import gzip
import tempfile
import threading
import time
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
from python_calamine import CalamineWorkbook

from engine.reading.tables import read_table
from engine.recipe.reading import Reading
from engine.work import Work

RANDOM = np.random.default_rng(1)
IN_USE = [f"q{number}" for number in range(0, 280, 20)] + ["weight"]


def survey(rows):
    answers = ["Yes", "No", "Some college", "Divorced or separated", "$25k to $50k", "18-29", "70+", ""]
    factors = {f"factor_{n}": RANDOM.choice(answers[n % 5 :], rows) for n in range(10)}
    time_and_weight = {"year": RANDOM.integers(2008, 2013, rows), "weight": RANDOM.lognormal(5, 1, rows).round(4)}
    return pd.DataFrame(time_and_weight | factors)


def wide(rows):
    codes = [[1, 2, 7, 9], [1, 2, np.nan, np.nan], [1, 5, 12, 30, 88, 99]]
    columns = {f"q{n}": RANDOM.choice(codes[n % 3], rows).astype(float) for n in range(299)}
    return pd.DataFrame(columns | {"weight": RANDOM.lognormal(5, 1, rows).round(4)})


def call_log(rows):
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(RANDOM.integers(0, 10**8, rows)), "s")
    return pd.DataFrame({"time": times, "line": RANDOM.choice(["English", "Spanish"], rows)})


def write_wide_csv(path, rows):
    header, body = wide(rows // 20).to_csv(index=False, float_format="%.10g").split("\n", 1)
    path.write_text(header + "\n" + body * 20)


def write_xlsx(path, rows):
    book = openpyxl.Workbook(write_only=True)
    sheet, frame = book.create_sheet(), survey(rows)
    for row in [list(frame), *frame.to_numpy().tolist()]:
        sheet.append(row)
    book.save(path)


def write_zipped_xpt(path, rows):
    pyreadstat.write_xport(wide(rows), inner := path.with_suffix(".inner"))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(inner, "survey.xpt")
    inner.unlink()


def bare_zipped_xpt(path, columns):
    with zipfile.ZipFile(path) as archive, archive.open("survey.xpt") as member:
        return pyreadstat.read_xport(member, usecols=columns)


def bare_csv(**options):
    return lambda path, columns: pd.read_csv(path, usecols=columns, **options)


def bare_package(read):
    return lambda path, columns: read(path, usecols=columns)


# File name: rows, the writer, the columns in use, and the bare call.
CASES = {
    "survey.csv": (185_619, lambda path, rows: survey(rows).to_csv(path, index=False), None, bare_csv()),
    "long.csv": (3_000_000, lambda path, rows: survey(rows).to_csv(path, index=False), None, bare_csv()),
    "quoted.csv": (500_000, lambda path, rows: survey(rows).to_csv(path, index=False, quoting=2), None, bare_csv()),
    "european.csv": (
        500_000,
        lambda path, rows: survey(rows).to_csv(path, index=False, sep=";", decimal=","),
        None,
        bare_csv(sep=";", decimal=","),
    ),
    "wide.csv": (400_000, write_wide_csv, IN_USE, bare_csv()),
    "survey.csv.gz": (
        500_000,
        lambda path, rows: path.write_bytes(gzip.compress(survey(rows).to_csv(index=False).encode(), 3)),
        None,
        bare_csv(),
    ),
    "log.csv": (
        1_000_000,
        lambda path, rows: call_log(rows).to_csv(path, index=False),
        None,
        bare_csv(parse_dates=["time"]),
    ),
    "survey.xlsx": (
        60_000,
        write_xlsx,
        None,
        lambda path, _: CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python(),
    ),
    "wide.xpt": (50_000, lambda p, n: pyreadstat.write_xport(wide(n), p), IN_USE, bare_package(pyreadstat.read_xport)),
    "wide.zip": (50_000, write_zipped_xpt, IN_USE, bare_zipped_xpt),
    "wide.sav": (50_000, lambda p, n: pyreadstat.write_sav(wide(n), p), IN_USE, bare_package(pyreadstat.read_sav)),
    "wide.dta": (50_000, lambda p, n: pyreadstat.write_dta(wide(n), p), IN_USE, bare_package(pyreadstat.read_dta)),
}


def seconds(call):
    """By the clock and by the processor."""
    clock, processor = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - clock, time.process_time() - processor


def longest_stall(call):
    thread = threading.Thread(target=call)
    longest, last = 0, time.perf_counter()
    thread.start()
    while thread.is_alive():
        time.sleep(0.002)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    return longest


def compare(path, columns, bare):
    def ours():
        return read_table(path, Reading(), columns, Work())

    pairs = [(seconds(lambda: bare(path, columns)), seconds(ours)) for _ in range(3)]
    (bare_clock, bare_processor), (clock, processor) = np.min(pairs, axis=0)
    print(
        f"{path.name:15}{len(ours().rows):>10,}{path.stat().st_size / 1e6:7.0f}{bare_clock:8.2f}{clock:11.2f}"
        f"{clock / bare_clock:7.2f}{processor:7.2f}{processor / bare_processor:11.2f}"
        f"{1000 * longest_stall(ours):10.0f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--folder", type=Path, help="keeps the files, for the next run")
    options = parser.parse_args()
    print("File                 Rows     MB  Bare s  Driftline  Ratio  CPU s  CPU ratio  Stall ms")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names:
            rows, write, columns, bare = CASES[name]
            path = (options.folder or Path(scratch)) / name
            if not path.exists():
                write(path, round(rows * options.scale))
            compare(path, columns, bare)


if __name__ == "__main__":
    main()
