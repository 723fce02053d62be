"""Two simulated years in five media markets, as the files arrive: a vendor's call log and an agency's flowchart.

Television runs when calls rise everywhere anyway, at another weight in each market. One market has no advertising.
"""

import numpy as np
import pandas as pd

from engine.common.arrays import Floats
from engine.examples.quitline import overdispersed
from engine.fitting.recursion import carried
from engine.recipe.counts import Counts, Forecast
from engine.recipe.data import Across, Data, DataFile, Join
from engine.recipe.steps import CountRows

SETTINGS = Counts(
    "calls",
    "Call time",
    ("TV GRPs", "Digital Impressions"),
    markets="Market",
    spend={"TV GRPs": "TV Spend", "Digital Impressions": "Digital Spend"},
    forecast=Forecast(8),
)

_COUNTED, _PLANNED = 104, 8
WEEKS = pd.date_range("2023-07-03", periods=_COUNTED + _PLANNED, freq="7D")
# Each market's usual calls a week, and its price for a rating point. The last has no advertising.
_MARKETS = {"Capital": (190, 150), "Harbour": (110, 70), "Valley": (80, 40), "Uplands": (50, 35), "Border": (70, 0)}
_SIZES, _POINT_PRICES = np.array(list(_MARKETS.values()), float).T
_TV_FLIGHTS = ((9, 3), (26, 5), (37, 3), (47, 4), (62, 3), (78, 5), (90, 3), (99, 3), (106, 4))  # first week, and weeks
_TV_WEIGHTS, _DIGITAL_WEIGHTS = (0, 75, 150, 250, 350), (0, 0, 1500, 3000)  # points, and impressions for each call
_DIGITAL_WEEKS = 4  # at one weight
_IMPRESSION_PRICE = 0.01
_WEEKDAYS = np.array([0.19, 0.18, 0.17, 0.16, 0.14, 0.09, 0.07])
_OPENING_HOUR, _HOURS_OPEN = 7, 14
_DISPERSION = 1.5


def _plan() -> dict[str, Floats]:
    """Weeks by markets, for each channel."""
    random, bought = np.random.default_rng(4), _POINT_PRICES > 0
    points = np.zeros((len(WEEKS), len(_MARKETS)))
    for first, weeks in _TV_FLIGHTS:
        points[first : first + weeks] = random.choice(_TV_WEIGHTS, len(_MARKETS))
    weights = random.choice(_DIGITAL_WEIGHTS, (len(WEEKS) // _DIGITAL_WEEKS, len(_MARKETS)))
    return {"TV": points * bought, "Digital": weights.repeat(_DIGITAL_WEEKS, axis=0) * _SIZES * bought}


def _without() -> Floats:
    """Calls rise at New Year, and a little around every flight, in all markets alike."""
    since_new_year = (WEEKS.day_of_year.to_numpy() - 1) % 365
    shared = (1 + 0.5 * np.exp(-since_new_year / 20)) * (1 + 0.15 * _plan()["TV"].any(axis=1))
    return np.outer(shared * np.exp(-np.arange(len(WEEKS)) / 900), _SIZES)[:_COUNTED]


def true_extra() -> dict[str, Floats]:
    """Counted weeks by markets. Television lingers, and the returns of both diminish."""
    plan = _plan()
    stock, dose = carried(0.3, 0.7 * plan["TV"][:_COUNTED]), plan["Digital"][:_COUNTED] / _SIZES
    return {"TV": _without() * 0.9 * stock / (stock + 250), "Digital": _without() * 0.6 * dose / (dose + 6000)}


def simulate(seed: int = 1) -> pd.DataFrame:
    """The log, with a row for each call."""
    random = np.random.default_rng(seed)
    calls = overdispersed(random, _without() + sum(true_extra().values()), _DISPERSION).astype(int)
    weeks, markets = (each.ravel().repeat(calls.ravel()) for each in np.indices(calls.shape))
    days = 7 * weeks + random.choice(7, len(weeks), p=_WEEKDAYS)
    minutes = 60 * (24 * days + _OPENING_HOUR) + random.integers(60 * _HOURS_OPEN, size=len(days))
    order = np.argsort(minutes, kind="stable")
    times = WEEKS[0] + pd.to_timedelta(minutes[order], unit="m")
    names = np.array(list(_MARKETS))[markets[order]]
    return pd.DataFrame({"Call ID": 100_001 + np.arange(len(order)), "Call time": times, "Market": names})


def flowchart() -> pd.DataFrame:
    """A column for each week, the planned ones included, with a blank where nothing ran."""
    plan = _plan()
    measures = {
        ("TV", "GRPs"): plan["TV"],
        ("TV", "Spend"): plan["TV"] * _POINT_PRICES,
        ("Digital", "Impressions"): plan["Digital"],
        ("Digital", "Spend"): plan["Digital"] * _IMPRESSION_PRICE,
    }
    rows = [
        (market, *labels, *(round(amount) or "" for amount in amounts[:, place]))
        for place, market in enumerate(_MARKETS)
        if _POINT_PRICES[place]
        for labels, amounts in measures.items()
    ]
    return pd.DataFrame(rows, columns=["Market", "Channel", "Metric", *WEEKS.strftime("%Y-%m-%d")])


def joined(log: DataFile, media: DataFile) -> Data:
    """The steps that the window proposes for these two files."""
    source = Data((media,), Across(("Market", "Channel", "Metric")))
    join = Join(
        source,
        "Call time",
        "date",
        ("value",),
        split_by=("Channel", "Metric"),
        by="Market",
        source_by="Market",
        blank_is_zero=True,
        absent_is_zero=True,
    )
    return Data((log,), steps=(CountRows("Call time", ("Market",), "week"), join))
