"""Made-up results that use every kind of column and mark, for the tests of whatever shows them."""

import numpy as np

from engine.common.problems import Note
from engine.recipe.analysis import Analysis
from engine.recipe.survey import Factor, Survey
from engine.results.figures import Figure, Layer
from engine.results.report import KeyNumber, Report, Results, Source, Topic
from engine.results.tables import Column, Table

AWKWARD = ("=1+1", "<b>bold</b> & more", "age <5", "bell\x07\uffff", "Київ 北京", "18-24", "_x0041_")
SHOWN = ("=1+1", "<b>bold</b> & more", "age <5", "bell␇\ufffd", "Київ 北京", "18-24", "_x0041_")
LIMITS = ("lower", "upper")
INTERVAL = (Column("lower", "Lower 95%"), Column("upper", "Upper 95%"))


def effects(levels):
    ratios = np.exp(np.sin(np.arange(len(levels)) + 0.5))
    columns = (
        Column("level", "Group", "text"),
        Column("odds_ratio", "Odds ratio"),
        *INTERVAL,
        Column("p_value", "p", "p_value"),
        Column("n", "Respondents", "integer"),
        Column("share", "Prevalence", "percent", 1),
        Column("gap", "Gap (percentage points)", "points", 1),
        Column("varies", "Changes", "flag"),
    )
    block = {
        "level": levels,
        "odds_ratio": ratios,
        "lower": ratios / 1.3,
        "upper": np.r_[ratios[:-1] * 1.3, np.inf],
        "p_value": np.r_[np.nan, 0.4 ** (3 * np.arange(1, len(levels)))],
        "n": 1234 * np.arange(len(levels)),
        "share": ratios / 10,
        "gap": (ratios - 1) / 10,
        "varies": ratios > 1,
    }
    return Table.of("effects", "Odds ratios", "model", columns, [block], ["=Adjusted for <all> else."])


def curves(levels, times=24):
    """The first level has no values in its sixth to eighth months."""
    time = 2019 + np.arange(times) / 12
    columns = (
        Column("level", "Group", "text"),
        Column("time", "Month", "month"),
        Column("odds_ratio", "Odds ratio"),
        *INTERVAL,
        Column("band_lower", "Band from"),
        Column("band_upper", "Band to"),
    )
    spreads = {"odds_ratio": 1, "lower": 1 / 1.2, "upper": 1.2, "band_lower": 1 / 1.35, "band_upper": 1.35}
    blocks = []
    for index, level in enumerate(levels):
        ratio = np.exp(0.4 * np.sin(np.linspace(0, 4, times) + index) + 0.3 * (index % 5) - 0.4)
        if index == 0:
            ratio[5:8] = np.nan
        blocks.append({"level": level, "time": time} | {name: ratio * by for name, by in spreads.items()})
    return Table.of("curves", "Odds ratios over time", "answers", columns, blocks)


def series(periods):
    steps = np.arange(periods)
    fitted = 100 + 30 * np.sin(steps * 9 / periods) + 15 * np.sin(steps * 0.9)
    block = {
        "time": np.datetime64("2020-01-01T00") + steps.astype("m8[h]"),
        "day": np.datetime64("2020-01-01") + (steps // 24).astype("m8[D]"),
        "observed": np.random.default_rng(1).poisson(fitted),
        "fitted": fitted,
        "lower": fitted - 20,
        "upper": fitted + 20,
    }
    columns = (
        Column("time", "Hour", "datetime"),
        Column("day", "Day", "date"),
        Column("observed", "Calls", "integer"),
        Column("fitted", "Fitted"),
        *INTERVAL,
    )
    return Table.of("series", "Observed and fitted calls", "checks", columns, [block])


def weekdays():
    median = np.array([120, 110, 100, 95, 90, 40, 35])
    offsets = {"least": -30, "lower": -10, "median": 0, "upper": 14, "most": 45}
    columns = (Column("day", "Weekday", "text"), *(Column(name, name.title(), "integer") for name in offsets))
    block = {name: median + offset for name, offset in offsets.items()}
    block["day"] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    return Table.of("weekdays", "Calls by weekday", "description", columns, [block])


def report(levels=AWKWARD, periods=200, times=24):
    ratios = {"log": True, "reference": 1}
    band = Layer("line", "curves", "time", "odds_ratio", limits=LIMITS, outer_limits=("band_lower", "band_upper"))
    lines = Layer("line", "curves", "time", "odds_ratio", series="level")
    forest = Layer("forest", "effects", "odds_ratio", "level", limits=LIMITS)
    observed = Layer("points", "series", "time", "observed", "Observed")
    fitted = Layer("line", "series", "time", "fitted", "Fitted", LIMITS)
    stack = tuple(Layer("line", "series", "time", name, panel=name.title()) for name in ("observed", "fitted"))
    boxes = Layer("boxes", "weekdays", "day", "median", limits=LIMITS, outer_limits=("least", "most"))
    shares = Layer("points", "effects", "level", "share")
    figures = (
        Figure(
            "bands",
            "Ratios <by> group",
            "answers",
            "Bands & gaps.",
            "Month",
            "OR",
            (band,),
            "level",
            key=True,
            **ratios,
        ),
        Figure("lines", "All groups", "answers", "A line a group.", "Month", "Odds ratio", (lines,), **ratios),
        Figure(
            "forest", "Constant effects", "model", "A row a group.", "Odds ratio", "", (forest,), key=True, **ratios
        ),
        Figure("shares", "Prevalence", "description", "A point a group.", "Group", "Prevalence", (shares,)),
        Figure("boxes", "Weekdays", "description", "Quartiles.", "Weekday", "Calls", (boxes,)),
        Figure("fit", "Observed and fitted", "checks", "Dots are counts.", "Hour", "Calls", (observed, fitted)),
        Figure("stack", "Parts", "checks", "A scale each.", "Hour", "Calls", stack),
    )
    return Report(
        (effects(levels), curves(levels, times), series(periods), weekdays()),
        figures,
        tuple(f"{level} had higher odds than the reference." for level in levels[:7]),
        (Note("thin", "=Wave <3> is thin.", severity="warning"), Note("read", "Every row was read.")),
        "We fitted a varying coefficient model to <simulated> data.",
        ("effects",),
    )


def answer():
    """A report with all that an answer has: key numbers, a caveat, a topic, money and a shaded gap over its bars."""
    weeks = np.datetime64("2024-01-01") + 7 * np.arange(20)
    spent = 1000.0 * (np.arange(20) % 5 == 0)
    without, spend = Column("without", "Without", decimals=0), Column("spent", "Spent", decimals=0, unit="$")
    columns = [
        Column("week", "Week", "date"),
        Column("calls", "Calls", "integer"),
        without,
        *without.limits(0.9),
        spend,
    ]
    block = {"week": weeks, "calls": 1234 + spent / 2, "without": 1234, "lower": 1101, "upper": 1367, "spent": spent}
    layers = (
        Layer("line", "weeks", "week", "calls", "Actual calls", gap_to="without"),
        Layer("dashed", "weeks", "week", "without", "Without the campaign", LIMITS),
        Layer("bars", "weeks", "week", "spent", panel="TV", strip=True),
    )
    chart = Figure(
        "gap", "Calls rose", "answers", "By week.", "", "", layers, key=True, subtitle="Calls a week", zero=True
    )
    others = report(["a", "b"])
    return Report(
        (*others.tables, Table.of("weeks", "Week by week", "answers", columns, [block])),
        (chart, *others.figures),
        ("=It brought 2,000 calls.", "TV did most.", "Nothing else changed."),
        (Note("closed", "Mark the closed days.", severity="warning", caveat="Two days have no calls."),),
        others.methods,
        ("weeks",),
        scope="Calls in 2024.",
        key_numbers=(KeyNumber("Extra calls", "2,000", "1,500 to 2,500"), KeyNumber("Cost of each", "=$2")),
        topics=(Topic("By channel", ("forest", "lines"), ("effects",), ("TV did most.",)),),
    )


def results(main=None, parts=None, **settings):
    survey = Survey(outcome="=smoker", event="Yes", time="month", factors={"age <5": Factor("18-24")})
    analysis = Analysis(title="=Smoking <2020>", survey=survey, **settings)
    return Results(analysis, main or report(), (Source("опрос.csv", "ab" * 32),), {"fit": 0.5}, parts or {}).shown
