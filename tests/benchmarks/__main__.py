"""Every benchmark, each in a process of its own: xvfb-run -a python -m tests.benchmarks [NAME ...]

Needs Linux, and Rscript with mgcv, survey, segmented and data.table.
"""

import subprocess
import sys

for name in sys.argv[1:] or (
    "survey",
    "joinpoints",
    "counts",
    "markets",
    "reading",
    "preparing",
    "outputs",
    "window",
    "releases",
):
    print(f"\n# {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
