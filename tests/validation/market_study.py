"""Markets against simulated truths: python -m tests.validation.market_study [--sets 150] [--only TEXT]

Each set goes through the stages that give the product's own numbers, with default settings.
"""

import argparse
import zlib

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import sums_of
from engine.campaign.markets.estimates.estimation import fit_markets
from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.markets.estimates.impacts import by_market
from engine.campaign.markets.inputs.building import place_panel
from engine.campaign.model.targets import Target
from engine.data.dataset import Dataset
from engine.work import Work
from tests.validation.market_truths import ADVERTISING, POLICIES

TRUTHS = ADVERTISING | POLICIES


def simulated(line, number):
    """Each line has seeds of its own."""
    return TRUTHS[line](np.random.default_rng([2025, zlib.crc32(line.encode()), number]))


def outcomes(line, number):
    truth, work, found = simulated(line, number), Work(), {}
    panel = place_panel(Dataset.from_frame(truth.frame), truth.settings).panel
    fit, everything = MarketFit(panel, fit_markets(panel, "", truth.settings, work)), tuple(panel.exposures)

    def lost(names, scale=0.0):
        return sums_of(fit, Scenario.scaled(fit.series, names, scale), work)

    def judge(name, sums, true, sign=1):
        extra = sums.mixture().intervals(0.95)[0].times(sign)
        found.update({name: extra.value, f"true_{name}": true, f"{name}_held": extra.lower <= true <= extra.upper})
        return extra

    total = judge("total", lost(everything), sum(truth.extra.values()))
    found |= {"width": 2 * total.reach / truth.frame.calls.sum(), "clear": total.clear}
    parts = by_market(fit, Target(everything), 0.95)
    for place in np.flatnonzero(parts.reached):  # A control's zero is known, and would flatter the coverage.
        market, extra = panel.markets[place], parts.of(place)
        found[f"held in {market}"] = extra.lower <= truth.extra[market] <= extra.upper
    if line in ADVERTISING:
        judge("tv", lost(["tv_grp"]), truth.tv)
        judge("more", lost(["tv_grp"], 1.5), truth.half_again, -1)
    return found


def rates(line, sets):
    found = pd.DataFrame(outcomes(line, number) for number in range(sets)).astype(float).mean()
    held = found.filter(like="held in ")
    return pd.concat([found, pd.Series({"markets_held": held.mean(), "worst_market": held.min()})])


def cells(line, found):
    def judged(name):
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
