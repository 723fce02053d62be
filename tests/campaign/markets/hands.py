"""Small simulated markets, and their reports."""

import numpy as np
from msgspec.structs import replace

from engine.campaign.markets.analysis import analyse
from engine.data.dataset import Dataset
from engine.work import Work
from tests.validation import market_truths


def advertising(seed=1, **options):
    return market_truths.advertising(np.random.default_rng(seed), **options)


def policy(seed=1, **options):
    return market_truths.policy(np.random.default_rng(seed), **options)


def report_of(truth, frame=None, **settings):
    dataset = Dataset.from_frame(truth.frame if frame is None else frame)
    return analyse(dataset, replace(truth.settings, **settings), 0.95, Work())


def row(report, table, **where):
    (found,) = report.table(table).where(**where).rows()
    return found


def codes(report):
    return {note.code for note in report.notes}
