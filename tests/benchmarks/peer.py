"""What the benchmarks share: running R, running the command, and printing a comparison."""

import os
import subprocess
import sys
import time
from pathlib import Path


def rscript(script, *arguments, blas_threads=1):
    """The numbers that the script prints, and the whole process's seconds."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": str(blas_threads)}
    command = ["Rscript", str(Path(__file__).with_name(script)), *map(str, arguments)]
    started = time.perf_counter()
    printed = subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout
    return [float(word) for word in printed.split()], time.perf_counter() - started


def driftline(*arguments, source=None):
    """The command's seconds and its peak memory in MB. `source` is the folder of another version of it."""
    # Linux's own high-water mark, since getrusage() would count this larger process's memory too.
    program = "import main; assert not main.main(); print(open('/proc/self/status').read())"
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", program, *map(str, arguments)], text=True, cwd=source)
    return time.perf_counter() - started, int(printed.partition("VmHWM:")[2].split()[0]) / 1024


def compare(work, ours, theirs, target):
    verdict = "" if theirs / ours >= target else ", MISSED"
    print(
        f"| {work} | {ours:.3f} s | {theirs:.2f} s | {theirs / ours:.1f} times (target {target}{verdict}) |", flush=True
    )
