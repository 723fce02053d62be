"""Analyses whose whole results are stored, so that no change moves a number unnoticed. All data are simulated.

After a change that is meant to move them: `python -m tests.regression.analyses [NAME...]`, and read the diff.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from engine.examples.bundled import write_example
from main import main
from tests.campaign.simulated import hourly_with_extra_zeros, steady
from tests.survey.simulated import DESIGN, survey, with_gaps

STORED = Path(__file__).with_name("stored")
SMOKING = {"outcome": "smoker", "event": "Yes", "time": "year", "factors": {"age": {}, "sex": {}}}
CALLS = {"count": "calls", "time": "date", "exposures": ["points"], "bootstrap": 200}


def survey_with_design():
    settings = {"numbers": ["bmi"], "interactions": [["age", "sex"]], "steps": [2011], "change_from": 2007}
    return with_gaps(survey(6000, 8)), {"survey": SMOKING | DESIGN | settings, "confidence": 0.9}


def survey_of_three_waves():
    standard = {"column": "age", "population": {"18-44": 5, "45-64": 3, "65+": 2}}
    return survey(3000, 3), {"survey": SMOKING | {"varying": ["age"], "age_standard": standard, "bootstrap": 100}}


def calls_with_closures():
    frame = steady(3, 140).drop(index=[50, 51])
    frame.loc[100, "calls"] = 900
    settings = {"closed_weekdays": ["Sun"], "holidays": "US", "exclude": ["2021-02-10"], "spend": {"points": 90_000}}
    return frame, {"counts": CALLS | settings}


def monthly_ban():
    month = np.arange(60)
    rate = np.exp(0.1 * np.cos(np.pi * month / 6) + 0.002 * month - 0.15 * (month >= 36))
    people = 100_000 + 150 * month
    calls = np.random.RandomState(2).poisson(0.008 * people * rate)
    frame = pd.DataFrame({"date": pd.date_range("2002-01", periods=60, freq="MS"), "calls": calls, "people": people})
    ban = {"name": "ban", "start": "2005-01", "lasting": True, "exposure": True}
    return frame, {"counts": CALLS | {"exposures": [], "events": [ban], "population": "people"}}


def sparse_hours():
    return hourly_with_extra_zeros(hours=336), {"counts": CALLS}


AWKWARD = (survey_with_design, survey_of_three_waves, calls_with_closures, monthly_ban, sparse_hours)
MAKERS = {maker.__name__: maker for maker in AWKWARD}
NAMES = ("survey_example", "campaign_example", "quitline_example", "markets_example", *MAKERS)


def results_of(name, folder):
    """The batch command's JSON, with each table as columns."""
    if name in MAKERS:
        frame, model = MAKERS[name]()
        frame.to_csv(folder / "data.csv", index=False)
        analysis = folder / "analysis.driftline"
        analysis.write_text(json.dumps({"format": 1, "data": {"files": [{"path": "data.csv"}]}, **model}))
    else:
        analysis = write_example(name.removesuffix("_example"), folder)
    assert main(["run", str(analysis), "--json", str(folder / "results.json")]) == 0
    found = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    columns = {
        f"{table}.{column}": [row[column] for row in rows]
        for table, rows in found["tables"].items()
        for column in (rows[0] if rows else ())
    }
    notes = [" | ".join(note.values()) for note in found["notes"]]
    return {"findings": found["findings"], "notes": notes, "methods": [found["methods"]], **columns}


def store(name):
    with tempfile.TemporaryDirectory() as folder:
        results = results_of(name, Path(folder))
    rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.6g}"))
    lines = (f'"{key}":{json.dumps(values, separators=(",", ":"))}' for key, values in rounded.items())
    (STORED / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    for each in sys.argv[1:] or NAMES:
        store(each)
