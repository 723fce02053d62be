"""Markets against simulated truths: python -m tests.validation.market_study [--sets 150] [--only TEXT]

Each set goes through the whole analysis with default settings, and is judged by the report's own tables.
"""

import argparse
import zlib

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.campaign.markets.analysis import analyse
from engine.data.dataset import Dataset
from engine.work import Work
from tests.validation.market_truths import ADVERTISING, POLICIES

TRUTHS = ADVERTISING | POLICIES


def outcomes(line, number):
    truth = TRUTHS[line](np.random.default_rng([2025, zlib.crc32(line.encode()), number]))
    report, found = analyse(Dataset.from_frame(truth.frame), truth.settings, 0.95, Work()), {}

    def judge(name, row, true):
        found.update({name: row["extra"], f"true_{name}": true, f"{name}_held": row["lower"] <= true <= row["upper"]})

    lead = report.table("joint_impact" if line in ADVERTISING else "impact").rows()[-1]
    judge("total", lead, sum(truth.extra.values()))
    found["width"] = (lead["upper"] - lead["lower"]) / truth.frame.calls.sum()
    found["clear"] = lead["lower"] * lead["upper"] > 0
    for row in report.table("markets" if line in ADVERTISING else "impact_by_market").rows():
        if row["market"] in truth.extra and row["lower"] < row["upper"]:  # A control's zero is known.
            found[f"held in {row['market']}"] = row["lower"] <= truth.extra[row["market"]] <= row["upper"]
    if line in ADVERTISING:
        judge("tv", *report.table("impact").where(exposure="tv_grp").rows(), truth.tv)
        if "what_if" in {table.name for table in report.tables}:
            judge("more", *report.table("what_if").where(exposure="tv_grp", scale=1.5).rows(), truth.half_again)
    return found


def rates(line, sets):
    found = pd.DataFrame(outcomes(line, number) for number in range(sets)).astype(float).mean()
    held = found.filter(like="held in ")
    return pd.concat([found, pd.Series({"markets_held": held.mean(), "worst_market": held.min()})])


def cells(line, found):
    def judged(name):
        if name not in found:
            return ""
        held, true = f"{found[f'{name}_held']:.0%}", found[f"true_{name}"]
        return f"{found[name] / true:.2f} ({held})" if true else f"({held})"

    markets = f"{found.markets_held:.0%}, {found.worst_market:.0%}"
    if line in POLICIES:
        return [judged("total"), f"{found['clear']:.0%}", markets]
    return [judged("total"), f"{found.width:.1%}", judged("tv"), markets, judged("more")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=150)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    print("The columns are those of docs/campaign-validation.md.")
    with threadpool_limits(1):
        for line in (line for line in TRUTHS if options.only in line):
            print("|", " | ".join([line, *cells(line, rates(line, options.sets))]), "|", flush=True)
