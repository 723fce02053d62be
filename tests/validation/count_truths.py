"""Simulated count series whose true effect and true total of extra calls are known."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import special

from engine.examples import quitline
from engine.examples.quitline import overdispersed
from engine.recipe.counts import Event

EFFECT = 0.5  # calls per rating point
DISPERSION = 3
DAYS, WEEKS = 364, 156
WEEKDAY_CALLS = np.array([25, 15, 10, 5, 0, -25, -30])


@dataclass(frozen=True)
class Truth:
    frame: pd.DataFrame  # date, calls, points, and perhaps other_points
    effect: float  # the coefficient of points
    total: float  # the extra calls from points
    settings: dict = field(default_factory=dict)  # only what says which columns and events there are
    form: str = "additive"  # that in which `effect` is the coefficient


def daily(days=DAYS):
    return pd.date_range("2021-01-04", periods=days)


def weekly():
    return pd.date_range("2021-01-04", periods=WEEKS, freq="7D")


def bursts(dates, on=3, off=4):
    """50 points a day in `on` weeks, after `off` weeks of none."""
    days = (dates - dates[0]).days.to_numpy()
    return 50.0 * days[1] * (days // 7 % (on + off) >= off)


def echoed(carry, direct):
    """The plain recursion, written apart from the engine's."""
    out, level = np.empty(len(direct)), 0.0
    for period, (kept, added) in enumerate(zip(np.broadcast_to(carry, len(direct)), direct, strict=True)):
        out[period] = level = kept * level + added
    return out


def hidden_noise(random, periods, persistence):
    shocks = random.normal(0, 0.2, periods)
    shocks[1:] *= np.sqrt(1 - persistence**2)
    return np.exp(echoed(persistence, shocks))


def with_echo(random, dates, points, carry, arriving, effect=EFFECT, dispersion=DISPERSION):
    calls, previous = np.empty(len(dates)), 2 * arriving.mean()
    for period, added in enumerate(arriving + effect * points):
        calls[period] = previous = overdispersed(random, carry[period] * previous + added, dispersion)
    frame = pd.DataFrame({"date": dates, "calls": calls, "points": points})
    return Truth(frame, effect, echoed(carry, effect * points).sum())


def without_echo(random, dates, points, level, extra, effect=EFFECT):
    """`level` is relative to 100 calls a day."""
    days = (dates[1] - dates[0]).days
    usual = 100 + WEEKDAY_CALLS[dates.day_of_week] if days == 1 else 100 * days
    calls = overdispersed(random, usual * level + extra, DISPERSION)
    return Truth(pd.DataFrame({"date": dates, "calls": calls, "points": points}), effect, extra.sum())


def like_the_paper(random):
    frame = quitline.simulate(random.integers(2**32)).rename(
        columns={"tarps_quit": "points", "tarps_nrt": "other_points"}
    )
    effect, carry = quitline.EFFECTS["tarps_quit"], quitline.carry_over(pd.DatetimeIndex(frame.date))
    direct = effect * frame.points.to_numpy() * (frame.index > 0)  # The first day's calls are given.
    return Truth(frame, effect, echoed(carry, direct).sum())


def papers_model(random, effect=EFFECT):
    dates = daily()
    arriving = quitline.WEEKDAY_CALLS[dates.day_of_week]
    return with_echo(random, dates, bursts(dates), quitline.carry_over(dates), arriving, effect, quitline.DISPERSION)


def weekly_echo(random):
    dates = weekly()
    points = bursts(dates) * random.gamma(6, 1 / 6, WEEKS)
    carry = 0.4 + 0.05 * np.sin(2 * np.pi * np.arange(WEEKS) / 120)
    return with_echo(random, dates, points, carry, np.full(WEEKS, 400.0))


def closed_weekends(random):
    """The file has a zero for each Saturday and Sunday, and Monday's carry-over comes from Friday."""
    dates = daily()
    days = dates[dates.day_of_week < 5]
    points = bursts(dates)[dates.day_of_week < 5] * random.gamma(6, 1 / 6, len(days))
    carry = 0.5 + 0.05 * np.sin(2 * np.pi * np.arange(len(days)) / 200)
    truth = with_echo(random, days, points, carry, 40.0 + WEEKDAY_CALLS[days.day_of_week])
    frame = truth.frame.set_index("date").reindex(dates, fill_value=0).reset_index(names="date")
    return Truth(frame, truth.effect, truth.total)


def sparse(random):
    """About 1.3 calls a day, and none on a third of the days, from the multiplicative form."""
    dates, effect = daily(), 0.01
    points = bursts(dates) * np.random.default_rng(0).gamma(6, 1 / 6, DAYS)
    background = -0.3 + WEEKDAY_CALLS[dates.day_of_week] / 100 + 0.15 * np.sin(2 * np.pi * np.arange(DAYS) / 300)
    calls, previous = np.empty(DAYS), 0
    for day, predictor in enumerate(background + effect * points):
        calls[day] = previous = random.poisson(np.exp(predictor) * (1 + previous) ** 0.3)
    total = expected_calls(tuple(background + effect * points)) - expected_calls(tuple(background))
    return Truth(pd.DataFrame({"date": dates, "calls": calls, "points": points}), effect, total, form="multiplicative")


@cache
def expected_calls(predictors):
    """Exactly, by carrying the distribution of the count from day to day."""
    counts = np.arange(80)
    chances, total = (counts == 0).astype(float), 0.0
    for predictor in predictors:
        means = (np.exp(predictor) * (1 + counts) ** 0.3)[:, None]
        chances = chances @ np.exp(counts * np.log(means) - means - special.gammaln(counts + 1))
        total += chances @ counts
    return total


def hidden(random, persistence, calendar=daily, effect=EFFECT):
    dates = calendar()
    points = bursts(dates)
    return without_echo(random, dates, points, hidden_noise(random, len(dates), persistence), effect * points, effect)


def drifting(random):
    dates, year = daily(), np.arange(DAYS) / DAYS
    points = bursts(dates, 6, 6)
    level = 1 + 0.3 * np.sin(2 * np.pi * (1.5 * year + random.random())) + 0.3 * (year - 0.5)
    return without_echo(random, dates, points, level, EFFECT * points)


def adstock(random):
    dates = daily()
    return without_echo(random, dates, bursts(dates), 1.0, echoed(0.7, EFFECT * bursts(dates)))


def weak(random):
    """About three standard errors from nothing, where a prior that favours no effect would shrink it most."""
    dates = daily()
    points = scattered(random, dates, 5)
    return without_echo(random, dates, points, 1.0, echoed(0.4, 0.08 * points))


def seasonal_peak(random, lone=False, effect=EFFECT, peak=0.4):
    """The middle burst falls on a peak in the calls that would have come anyway. If `lone`, it is the only one."""
    dates, from_peak = daily(), np.arange(DAYS) - 185
    points = bursts(dates) * (np.abs(from_peak) < 20 if lone else 1)
    level = 1 + peak * np.exp(-((from_peak / 12) ** 2) / 2)
    return without_echo(random, dates, points, level, effect * points, effect)


def proportional(random):
    """Each point adds 0.6% to the calls, of which there are far fewer at weekends."""
    dates = daily()
    points, usual = bursts(dates) * random.gamma(4, 1 / 4, DAYS), np.where(dates.day_of_week < 5, 100, 30)
    extra = usual * np.expm1(0.006 * points)
    calls = overdispersed(random, usual + extra, DISPERSION)
    return Truth(pd.DataFrame({"date": dates, "calls": calls, "points": points}), 0.006, extra.sum())


def scattered(random, dates, flights):
    """Flights of two to five weeks at random times, each with its own weight of about 50 points a day."""
    days, points = (dates - dates[0]).days.to_numpy(), np.zeros(len(dates))
    for start in random.uniform(14, days[-1] - 42, flights):
        points[(days >= start) & (days < start + random.uniform(14, 35))] = days[1] * random.gamma(4, 12.5)
    return points


def new_year(random, effect=EFFECT, weeks=False):
    """A flight runs from early in each January, when calls surge by an amount and for a time that differ by year."""
    dates = pd.date_range("2021-05-03", periods=1092 if weeks else 588)
    points, level = scattered(random, dates, len(dates) // 180), np.ones(len(dates))
    for year in dates.year.unique()[1:]:
        since = (dates - pd.Timestamp(year, 1, 1)).days.to_numpy()
        level += (since > 0) * random.uniform(0.4, 1) * np.exp(-since.clip(0) / random.uniform(8, 25))
        level -= 0.3 * ((since > -9) & (since <= 0))
        points[(since >= random.integers(1, 8)) & (since < 38)] = 55
    truth = without_echo(random, dates, points, level, echoed(0.4, 0.6 * effect * points), effect)
    if not weeks:
        return truth
    frame = truth.frame.groupby(truth.frame.index // 7).agg({"date": "first", "calls": "sum", "points": "sum"})
    return Truth(frame, effect, truth.total)


def yearly_surge(random, effect=EFFECT, day=None, years=2):
    """Each year a flight runs from about the day on which calls surge. That day is a random one unless it is given."""
    dates = pd.date_range("2021-01-04", periods=364 * years)
    dates, day = (dates + pd.Timedelta(weeks=26), day) if day else (dates, random.integers(45, 300))
    since = (dates.day_of_year.to_numpy() - day + 182) % 365 - 182
    points, delay = scattered(random, dates, 1 + years), random.integers(-4, 8)
    points[(since >= delay) & (since < delay + 30)] = 55
    level = 1 + (since >= 0) * random.uniform(0.4, 1) * np.exp(-since.clip(0) / random.uniform(8, 25))
    return without_echo(random, dates, points, level, echoed(0.4, 0.6 * effect * points), effect)


def diminishing(random, other=False):
    """1 - exp(-dose), which is not the curve that is fitted. The `other` channel does not saturate."""
    dates = daily(546)
    points, others = (scattered(random, dates, 8) * np.repeat(random.gamma(4, 1 / 4, 78), 7) for _ in range(2))
    extra = 45 * -np.expm1(-echoed(0.6, 0.4 * points) / 35)
    truth = without_echo(random, dates, points, 1.0, extra + other * 0.3 * others)
    return Truth(truth.frame.assign(other_points=others) if other else truth.frame, EFFECT, extra.sum())


def delayed(random):
    """The response peaks after three days, and each burst has an effect of its own: no fitted model has either."""
    dates = daily()
    points, strength = bursts(dates), np.repeat(random.lognormal(0, 0.25, 8), 49)[:DAYS]
    extra = np.convolve(EFFECT * strength * points, np.array([1, 2, 3, 4, 3, 2, 1, 1]) / 17)[:DAYS]
    return without_echo(random, dates, points, 1.0, extra)


def timed_to_demand(random, effect=EFFECT):
    """Calls would have risen by a fifth around every flight, from about ten days before it."""
    dates = daily()
    points = bursts(dates)
    rise = np.convolve(points / 50, np.bartlett(31) / 15, "same")
    return without_echo(random, dates, points, 1 + 0.2 * rise, effect * points, effect)


def unevenly_timed(random, sizes=(0, 0.6)):
    """The rise has a size and a length of its own in each series, and the flights differ in time and weight."""
    dates, days = daily(), random.integers(10, 25)
    points = scattered(random, dates, 7)
    rise = np.convolve(points > 0, np.bartlett(2 * days + 1) / days, "same")
    return without_echo(random, dates, points, 1 + random.uniform(*sizes) * rise, echoed(0.4, 0.3 * points))


def two_years_of_months(random):
    """A season of 20% either way. Advertising runs in about four months of ten, and more often in the busy ones."""
    dates = pd.date_range("2021-01", periods=24, freq="MS")
    season = np.cos(2 * np.pi * (np.arange(24) / 12 - random.random()))
    points = np.zeros(24)
    points[np.argsort(-season - 2 * random.standard_normal(24))[:10]] = random.gamma(6, 250, 10)
    means = 100 * dates.days_in_month.to_numpy() * np.exp(0.2 * season + random.normal(0, 0.02, 24)) + EFFECT * points
    frame = pd.DataFrame({"date": dates, "calls": overdispersed(random, means, DISPERSION), "points": points})
    return Truth(frame, EFFECT, EFFECT * points.sum())


def policy(random, change, wander=0.0, **settings):
    """Four years of months before a policy and three after. `change` gives its log rate ratio from the years since."""
    dates, years = pd.date_range("2012-07", periods=84, freq="MS"), (np.arange(84) - 47.5) / 12
    drift = random.normal(0, wander, 84).cumsum() + hidden_noise(random, 84, 0.4) ** 0.1 - 1
    without = 40 * dates.days_in_month.to_numpy() * np.exp(-0.03 * years + 0.12 * np.sin(2 * np.pi * years) + drift)
    means = without * np.exp((years > 0) * change(years.clip(0)))
    events = (Event("points", "2016-07", lasting=True, exposure=True),)
    frame = pd.DataFrame({"date": dates, "calls": random.poisson(means)})
    return Truth(frame, np.nan, (means - without).sum(), {"events": events, **settings})


OWN_MODEL = {
    "Like the paper's": like_the_paper,
    "Weekly": weekly_echo,
    "Closed weekends": closed_weekends,
    "Sparse": sparse,
}
NO_EFFECT = {
    "No effect": partial(papers_model, effect=0.0),
    "No effect, hidden AR(0.6) noise": partial(hidden, persistence=0.6, effect=0.0),
    "No effect, flights at New Year": partial(new_year, effect=0.0),
    "No effect, flights on a yearly surge": partial(yearly_surge, effect=0.0),
    "No effect, a lone burst on a seasonal peak": partial(seasonal_peak, lone=True, effect=0.0),
    "No effect, flights timed to demand": partial(timed_to_demand, effect=0.0),
    "No effect, a policy in a wandering trend": partial(policy, change=np.zeros_like, wander=0.01),
}
RIVAL_TRUTHS = {
    "The paper's model": papers_model,
    "Hidden AR(0.6) noise": partial(hidden, persistence=0.6),
    "Hidden AR(0.9) noise": partial(hidden, persistence=0.9),
    "Weekly, AR(0.6)": partial(hidden, persistence=0.6, calendar=weekly),
    "Drifting level, long campaigns": drifting,
    "Adstock 0.7": adstock,
    "A weak effect": weak,
    "Campaign on a seasonal peak": seasonal_peak,
    "A lone burst on a seasonal peak": partial(seasonal_peak, lone=True),
    "A lone burst, with no peak": partial(seasonal_peak, lone=True, peak=0.0),
    "Flights timed to demand": timed_to_demand,
    "Flights timed to rises of any size": unevenly_timed,
    "Flights timed to quiet spells": partial(unevenly_timed, sizes=(-0.4, 0)),
    "Flights timed to a doubling": partial(unevenly_timed, sizes=(1, 1)),
    "A tenth more demand around every flight": partial(unevenly_timed, sizes=(0.1, 0.1)),
    "A tenth less demand around every flight": partial(unevenly_timed, sizes=(-0.1, -0.1)),
    "Effect in proportion, quiet weekends": proportional,
    "New Year, 19 months of days": new_year,
    "New Year, three years of weeks": partial(new_year, weeks=True),
    "New Year, from 27 December": partial(yearly_surge, day=361),
    "A surge under a flight each year": yearly_surge,
    "A surge under one flight of three": partial(yearly_surge, years=1),
    "Diminishing returns": diminishing,
    "Two channels, one saturating": partial(diminishing, other=True),
    "Delayed response, unequal bursts": delayed,
    "A season in two years of months": two_years_of_months,
    "A policy that changes the level": partial(policy, change=lambda years: -0.15 + 0 * years),
    "A policy that changes the slope": partial(policy, change=lambda years: -0.08 * years),
    "A policy that fades, entered as such": partial(
        policy, change=lambda years: -0.25 * np.exp(-years / 0.6), policies={"points": "fades"}
    ),
}
