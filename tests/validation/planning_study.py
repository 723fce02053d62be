"""What-if, the best split and the forecast against simulated truths.

python -m tests.validation.planning_study [--series 200] [--only TEXT]

Every figure is read from the tables of a whole run. The forecast's backtests, which take most of its time and change
none of those figures, are left out.
"""

import argparse
import zlib
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.campaign import analysis as one_series
from engine.campaign.markets import analysis as many_markets
from engine.data.dataset import Dataset
from engine.work import Work
from tests.validation.planning_truths import CHANNELS, TRUTHS


def outcomes(line, number):
    truth = TRUTHS[line](np.random.default_rng([2025, zlib.crc32(line.encode()), number]))
    analyse = (many_markets if truth.settings.markets else one_series).analyse
    with patch("engine.campaign.planning.forecast._BACKTESTS", 0):
        report = analyse(Dataset.from_frame(truth.frame), truth.settings, 0.95, Work())
    return what_if(report, truth) | split(report, truth) | forecast(report, truth)


def what_if(report, truth):
    rows, today = pd.DataFrame(report.table("what_if").rows()), truth.calls_under({})
    scaled = (
        {name: row.scale for name in CHANNELS if row.exposure not in {*CHANNELS} - {name}} for row in rows.itertuples()
    )
    rows["truth"] = [truth.calls_under(scales) - today for scales in scaled]
    rows["held"] = (rows.lower <= rows.truth) & (rows.truth <= rows.upper)
    by_scale = rows.groupby("scale")[["held", "extra", "truth"]].mean()
    return {f"{name} {scale}": value for (scale, name), value in by_scale.stack().items()}


def split(report, truth):
    today, spent = truth.calls_under({}), [report.table("cost").where(exposure=name)["spend"][0] for name in CHANNELS]
    brought, suggested, chance = today - truth.calls_under(dict.fromkeys(CHANNELS, 0)), today, np.nan
    if "plans" in {table.name for table in report.tables}:  # Otherwise today's split stands.
        best, (chance,) = report.table("budget_split").where(plan="Best split"), report.table("plans")["chance"]
        suggested = truth.calls_under(dict(zip(best["exposure"], best["scale"], strict=True)))

    def at_share(first):
        scales = np.array([first, 1 - first]) * sum(spent) / spent
        return truth.calls_under(dict(zip(CHANNELS, scales, strict=True)))

    even, ideal = at_share(0.5), max(map(at_share, np.linspace(0, 1, 41)))
    return {
        "brought": brought,
        "over_even": suggested - even,
        "ideal_over_even": ideal - even,
        "over_today": suggested - today,
        "moved": not np.isnan(chance),
        "beats_even": suggested > even,
        "chance": chance,
        "beats_today": np.nan if np.isnan(chance) else float(suggested > today),
    }


def forecast(report, truth):
    each, (total,) = report.table("forecast"), report.table("forecast_total").rows()
    return {
        "forecast": total["expected"] / truth.coming.sum(),
        "periods_held": np.mean((each["lower"] <= truth.coming) & (truth.coming <= each["upper"])),
        "total_held": total["lower"] <= truth.coming.sum() <= total["upper"],
        "total_width": (total["upper"] - total["lower"]) / truth.coming.sum(),
    }


def rates(line, series):
    return pd.DataFrame(outcomes(line, number) for number in range(series)).astype(float).mean()


def cells(found):
    scales = [
        f"{found[f'extra {s}'] / found[f'truth {s}']:.2f} ({found[f'held {s}']:.0%})" for s in (0.5, 0.8, 1.2, 1.5)
    ]
    gains = [f"{found[name] / found.brought:+.1%}" for name in ("over_even", "ideal_over_even", "over_today")]
    return (
        scales,
        [*gains, *(f"{found[name]:.0%}" for name in ("beats_even", "moved", "chance", "beats_today"))],
        [f"{found.forecast:.3f}", f"{found.periods_held:.1%}", f"{found.total_held:.0%}", f"{found.total_width:.0%}"],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=200)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    print("Each line has its rows of the three tables in docs/campaign-validation.md.")
    with threadpool_limits(1):
        for line in (line for line in TRUTHS if options.only in line):
            for row in cells(rates(line, options.series)):
                print("|", " | ".join([line, *row]), "|", flush=True)
