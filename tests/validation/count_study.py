"""The count models against simulated truths: python -m tests.validation.count_study [--series 1000] [--only TEXT]

Each series goes through the stages that give the product's own headline, with default settings. Where the paper's
coefficient is also judged, its bootstrap has fewer replicates than usual.
"""

import argparse
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.campaign.estimates.estimation import Estimation, fit_basis, fit_paper, resample
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import sums_of
from engine.campaign.estimates.wear_out import wear_out_tests
from engine.campaign.inputs.building import place_series
from engine.campaign.report.model_tables import effects_table
from engine.common.parallel import one_at_a_time
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts
from engine.work import Work
from tests.validation.count_truths import NO_EFFECT, OWN_MODEL, RIVAL_TRUTHS

TRUTHS = RIVAL_TRUTHS | NO_EFFECT | OWN_MODEL
WITH_COEFFICIENT = (*OWN_MODEL, *list(NO_EFFECT)[:2])


def simulated(line, number, replicates):
    """Each line has seeds of its own."""
    truth = TRUTHS[line](np.random.default_rng([2024, zlib.crc32(line.encode()), number]))
    exposures = tuple(name for name in truth.frame if name.endswith("points"))
    return truth, Counts("calls", "date", exposures, bootstrap=replicates, seed=number, **truth.settings)


@one_at_a_time()
def outcomes(line, replicates, number):
    (truth, settings), work = simulated(line, number, replicates), Work()
    series = place_series(Dataset.from_frame(truth.frame), settings).series
    basis = fit_basis(series, settings, work)
    headline = basis.headline
    (total,) = sums_of(headline, Scenario.scaled(series, ["points"]), work).mixture().intervals(0.95)
    found = {"total": total.value, "true_total": truth.total, "total_held": total.lower <= truth.total <= total.upper}
    found |= {"width": 2 * total.reach / truth.frame.calls.sum(), "clear": total.clear}
    found["carry_over"] = headline.weights @ headline.carry_overs
    if line in WITH_COEFFICIENT:
        fitted = fit_paper(basis, settings, work)
        paper = Estimation(fitted, resample(fitted, settings, work, None), None).paper(work)
        (effect,) = effects_table(paper, fitted.regression, 0.95).where(term="points").rows()
        # A coefficient of the other form is on another scale. That counts as a miss, unless the truth is zero.
        comparable = fitted.specification.form == truth.form
        found |= {"effect": effect["estimate"] if comparable else np.nan, "true_effect": truth.effect}
        found["effect_held"] = effect["lower"] <= truth.effect <= effect["upper"]
        found["wear_out"] = wear_out_tests(fitted.headline, fitted.specification, "auto", work)["points"] < 0.05
    return found


def rates(line, series, replicates, mapper=map):
    return pd.DataFrame(mapper(partial(outcomes, line, replicates), range(series))).mean()


def cells(line, found):
    def judged(name):
        if line in NO_EFFECT:
            return f"{1 - found[f'{name}_held']:.1%}"
        return f"{found[name] / found[f'true_{name}']:.3f} ({found[f'{name}_held']:.1%})"

    paper = [judged("effect"), f"{found.wear_out:.1%}"] if line in WITH_COEFFICIENT else []
    return [judged("total"), f"{found.width:.1%}", f"{found.carry_over:.0%}", *paper]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=1000)
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    print("The columns are those of docs/campaign-validation.md.")
    with ProcessPoolExecutor(options.processes, initializer=threadpool_limits, initargs=(1,)) as pool:
        for line in (line for line in TRUTHS if options.only in line):
            found = rates(line, options.series, options.replicates, partial(pool.map, chunksize=10))
            print("|", " | ".join([line, *cells(line, found)]), "|", flush=True)
