"""The survey model against mgcv and survey, and its growth: python -m tests.benchmarks.survey [PART ...]"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.examples.survey import RESPONDENTS, SETTINGS, simulate
from engine.recipe.analysis import Analysis, Repeat
from engine.recipe.data import Data, DataFile
from engine.recipe.storage import load_analysis, save_analysis
from engine.recipe.survey import Factor
from engine.running.run import run
from engine.work import Work
from tests.benchmarks.peer import compare, driftline, rscript

FINAL = replace(SETTINGS, varying=("Age", "Alcohol"))
FINAL_IN_R = "time,Age,Alcohol"
DESIGN = {"weight": "weight", "strata": ("stratum",), "cluster": "cluster"}
# bam's own threads and its BLAS's. The peer is given whichever is fastest.
PEER_THREADS = ((1, 1), (1, 2), (2, 1))


def saved(folder, frame, settings, **more):
    if frame is not None:
        frame.to_csv(folder / "data.csv", index=False)
    analysis = Analysis(data=Data((DataFile(str(folder / "data.csv")),)), survey=settings, **more)
    save_analysis(analysis, folder / "a.driftline")
    return folder / "a.driftline"


def with_design(frame):
    random, rows = np.random.default_rng(2), len(frame)
    design = {"stratum": random.integers(100, size=rows), "cluster": random.integers(20, size=rows)}
    return frame.assign(weight=random.lognormal(5, 0.5, rows).round(2), **design)


def best(path, stage):
    """The quickest of three runs, each with nothing cached."""
    results = min((run(load_analysis(path), Work()) for _ in range(3)), key=lambda each: each.seconds[stage])
    return results.seconds[stage], results.report


def peer(folder, work, models="", splines=55):
    """Its best time for the work alone, its answer, and its best time as a whole process."""
    runs = [
        rscript("survey.R", work, folder / "data.csv", own, models, splines, blas_threads=blas)
        for own, blas in PEER_THREADS
    ]
    return *min(numbers for numbers, _ in runs), min(whole for _, whole in runs)


def final(folder):
    for multiple in (1, 10):
        path = saved(folder, simulate(rows=multiple * RESPONDENTS), FINAL)
        (ours, report), (theirs, deviance, whole) = best(path, "fit"), peer(folder, "bam", FINAL_IN_R)
        assert abs(report.table("fit")["deviance"][0] - deviance) < 2, deviance
        compare(f"Final survey model, {multiple * RESPONDENTS:,} rows", ours, theirs, 50)
        if multiple == 1:
            ours = min(driftline("run", path, "--out", folder / "r.xlsx")[0] for _ in range(3))
            compare("Whole run, CSV to workbook", ours, whole, 2)


def all_varying(folder):
    path = saved(folder, simulate(), replace(FINAL, varying=tuple(FINAL.factors), basis_size=19))
    (fit, report), (tests, _) = best(path, "fit"), best(path, "select")
    theirs, deviance, _ = peer(folder, "bam", ",".join(["time", *FINAL.factors]), 19)
    assert abs(report.table("fit")["deviance"][0] - deviance) < 5, deviance
    compare("All ten factors varying, 19 B-splines each", fit, theirs, 15)
    compare("The same, with its drift tests", fit + tests, theirs, 5)


def selection(folder):
    published, report = best(saved(folder, simulate(), replace(SETTINGS, varying="as_published")), "select")
    models = {}
    for row in report.table("selection").rows():
        added = row["description"].partition("s(t)")[2].lstrip(":") or "time"
        models[row["model"]] = [*models[row["null"]], added] if row["null"] else []
    theirs, deviance, _ = peer(folder, "bam", ";".join(",".join(each) for each in models.values()))
    assert abs(report.table("fit")["deviance"][0] - deviance) < 2, deviance
    compare(f"Selection as published, {len(models)} models", published, theirs, 50)
    compare("Automatic selection, against those", best(saved(folder, None, SETTINGS), "select")[0], theirs, 50)


def design(folder):
    ours, report = best(saved(folder, with_design(simulate()), replace(FINAL, shape="line", **DESIGN)), "fit")
    theirs, se, _ = peer(folder, "design")
    assert abs(report.table("effects").where(level="Male")["se"][0] / se - 1) < 1e-3, se
    compare("Weighted, clustered, straight lines", ours, theirs, 10)


def whole_run(work, folder, frame, settings, **more):
    seconds, megabytes = driftline("run", saved(folder, frame, settings, **more), "--json", folder / "r.json")
    stages = json.loads((folder / "r.json").read_text())["seconds"]
    spent = ", ".join(f"{stage} {each:.2f}" for stage, each in stages.items() if each >= 0.005)
    print(f"| {work} | {seconds:.1f} s | {megabytes:,.0f} MB | {spent} |", flush=True)


def growth(folder):
    for rows in (500_000, 5_000_000):
        whole_run(
            f"{rows:,} rows, ten factors, a design", folder, with_design(simulate(rows=rows)), replace(FINAL, **DESIGN)
        )
    frame, random = simulate(), np.random.default_rng(3)
    for days in (180, 1800):
        dated = frame.assign(
            Date=pd.Timestamp("2010-01-01") + pd.to_timedelta(np.arange(len(frame)) * days // len(frame), "D")
        )
        whole_run(f"{days:,} interview dates", folder, dated, replace(FINAL, time="Date"))
    usual = replace(SETTINGS, basis_size=None)
    frame = with_design(frame).assign(State=random.integers(50, size=len(frame)), BMI=random.normal(26, 4, len(frame)))
    whole_run("Automatic selection", folder, frame, usual)
    whole_run("The same, with a design", folder, None, replace(usual, **DESIGN))
    whole_run(
        "The same, with weights and strata alone", folder, None, replace(usual, weight="weight", strata=("stratum",))
    )
    whole_run("A numeric covariate", folder, None, replace(usual, numbers=("BMI",)))
    whole_run("A varying numeric covariate", folder, None, replace(usual, numbers=("BMI",), varying=("Age", "BMI")))
    states = replace(usual, factors={**usual.factors, "State": Factor()})
    whole_run("A 50-level factor", folder, None, states)
    whole_run("A varying 50-level factor", folder, None, replace(states, varying=("Age", "State")))
    whole_run("Each of 50 regions", folder, None, usual, repeat=Repeat("State"))
    whole_run("500 Rao-Wu replicates", folder, None, replace(FINAL, basis_size=None, bootstrap=500, **DESIGN))
    whole_run("500 replicates without a design", folder, None, replace(FINAL, basis_size=None, bootstrap=500))


def main(names=()):
    for part in (final, all_varying, selection, design, growth):
        if not names or part.__name__ in names:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
