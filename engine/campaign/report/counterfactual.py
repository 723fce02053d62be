"""The real counts beside what they would have been without: the main chart, and the interrupted time series plot."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.campaign.estimates.impact import Impact
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import Fit, sums_of
from engine.campaign.inputs.series import Series
from engine.campaign.report.wording import EXPOSURE, Row, Wording
from engine.common.arrays import Floats, Integers
from engine.recipe.counts import Counts
from engine.results.figures import Figure, Layer
from engine.results.formats import decimals_for
from engine.results.names import capitalised
from engine.results.tables import Column, Table
from engine.text.phrases import counted
from engine.work import Work

_MOST_POINTS = 800  # A longer series is averaged over days, weeks or months, in which the impact can be seen.
_MOST_DRAWN = 300
_FEWEST_WEEKS = 12
_WEEK_SPANS = (1, 4, 13, 52)
_MOST_LABEL_LETTERS = 20
_PEOPLE = 100_000
_WITHOUT = ("without_lower", "without_upper")


def counterfactual_results(
    headline: Fit, impacts: list[Impact], settings: Counts, words: Wording, work: Work
) -> Iterator[Table | Figure]:
    """`impacts` has the lead first. Figures are by week or longer, since the weekly cycle would hide the impact."""
    series, calendar = headline.series, headline.series.calendar
    week, length = calendar.per_week, calendar.length
    spans = [1, max(week // 7, 1), *(week * weeks for weeks in _WEEK_SPANS), length // _MOST_DRAWN + 1]
    finest = next(span for span in spans if length <= _MOST_POINTS * span)
    least = week if length >= _FEWEST_WEEKS * week else 1
    span = next(span for span in spans if span >= least and length <= _MOST_DRAWN * span)
    yield (table := _counterfactual_table("with_and_without", headline, impacts, finest, words, work))
    if span > finest:
        yield (table := _counterfactual_table("with_and_without_weekly", headline, impacts, span, words, work))
    yield (activity := _activity_table(series, settings, span))

    lead, policies = impacts[0], [each for each in impacts if each.policy]
    as_rate = bool(lead.policy and settings.population)
    measure = f"{capitalised(words.noun)} per {calendar.period}{_averaged(series, span)}"
    caption = f"Dots are the real {words.noun}. The space between the lines is the effect."
    layers = [replace(each, where={"exposure": lead.target.label}) for each in _layers(table.name, [lead], words)]
    layers += [
        Layer("bars", "activity", "time", "amount", where={"name": name}, panel=words.names.column(name), strip=True)
        for name in dict.fromkeys(activity["name"])
    ]
    main = Figure(
        "with_and_without",
        table.title if as_rate else chart_title(lead, words),
        "answers",
        caption,
        "",
        "",
        _layers(table.name, impacts, words),
        subtitle=measure,
        zero=True,
    )
    yield replace(main, caption=f"{caption} Beneath is what ran when.", layers=tuple(layers), key=not as_rate)
    if len(impacts) > 1 and not all(each.is_step for each in series.exposures.values()):  # Policies' plot follows.
        yield replace(main, name="with_and_without_each", title="With and without each one", panels="exposure")
    if policies:
        rates = _interrupted_series(headline, table, [each.target.label for each in policies], span, settings, words)
        caption = (
            "An interrupted time series. Dots are what happened, and the dashed line carries on the earlier trend "
            "and season."
        )
        title, panels = "Before and after each policy", "exposure" if len(policies) > 1 else None
        if len(policies) == 1:
            title = chart_title(lead, words) if as_rate else f"Before and after {words.subject(policies[0].target)}"
        yield rates
        yield Figure(
            rates.name,
            title,
            "answers",
            caption,
            "",
            "",
            _layers(rates.name, policies, words),
            panels,
            key=as_rate,
            subtitle=rates.title,
        )


def chart_title(impact: Impact, words: Wording) -> str:
    subject, noun = words.subject(impact.target), capitalised(words.noun)
    change = impact.policy.leading_change if impact.policy else impact.extra
    if not (change and change.clear):
        return f"No clear change in {words.noun} with {subject}"
    if (versus := impact.target.versus(words.series)) is not None and not impact.policy:
        return f"{noun} as they were, and with {subject} held at {versus:,g}"
    first = " at first" if impact.policy and change is not impact.policy.in_force else ""
    return f"{noun} were {'higher' if change.value > 0 else 'lower'}{first} with {subject}"


def _layers(table: str, drawn: list[Impact], words: Wording) -> tuple[Layer, ...]:
    """The lines' labels stand in the margin, so a long name gives way to what kind of thing it is."""
    exposures = [words.series.exposures[name] for impact in drawn for name in impact.target.names]
    subject, versus = words.subject(drawn[0].target), drawn[0].target.versus(words.series)
    if len(drawn) > 1 or len(subject) > _MOST_LABEL_LETTERS:
        one = len(drawn) > 1 or len(exposures) == 1
        kinds = ("policy", "policies") if all(each.is_step for each in exposures) else ("activity", "activities")
        subject = f"the {kinds[not one]}"
    ran, otherwise = f"With {subject}", f"Without {subject}"
    if len(drawn) == 1 and versus is not None and not drawn[0].policy:
        ran, otherwise = "As it really was", f"If held at {versus:,g}"
    return (
        Layer("points", table, "time", "observed"),
        Layer("line", table, "time", "with", ran, gap_to="without"),
        Layer("dashed", table, "time", "without", otherwise, _WITHOUT),
    )


def _groups(series: Series, names: tuple[str, ...], span: int) -> tuple[Integers, Integers]:
    """Each open period's group of `span` periods, or -1 if it is not credited; and the groups that are drawn.

    Part of a week is not like the others, and would look like a jump.
    """
    groups = series.positions // span
    groups = np.where(series.credited(names) & (groups < series.calendar.length // span), groups, -1)
    return groups, np.unique(groups[groups >= 0])


def _group_means(values: Floats, groups: Integers) -> Floats:
    inverse = np.unique(groups[groups >= 0], return_inverse=True)[1]
    return np.bincount(inverse, values[groups >= 0]) / np.bincount(inverse)


def _counterfactual_table(
    name: str, headline: Fit, impacts: list[Impact], span: int, words: Wording, work: Work
) -> Table:
    series, calendar, blocks = headline.series, headline.series.calendar, []
    for target in (impact.target for impact in impacts):
        groups, drawn = _groups(series, target.names, span)
        windows = [(group * span, group * span + span - 1) for group in drawn]
        found = sums_of(headline, Scenario.scaled(series, target.names), work, windows)
        extra = found.mixture()
        estimate, (lower, upper) = extra.estimate, extra.limits(words.confidence)
        sizes = np.bincount(groups[groups >= 0])[drawn]
        expected = found.expected + sizes * _group_means(headline.hidden_counts, groups)
        sums = {"with": expected.clip(0), "extra": estimate, "lower": lower, "upper": upper}
        ends = {"without": estimate, "without_lower": upper, "without_upper": lower}
        sums |= {key: np.maximum(expected - added, 0) for key, added in ends.items()}
        block: Row = {"exposure": target.label, "time": calendar.labels[drawn * span]}
        block |= {key: values / sizes for key, values in sums.items()}
        blocks.append(block | {"observed": _group_means(series.counts, groups)})
    columns = [
        EXPOSURE,
        calendar.column(title="From" if span > 1 else ""),
        Column("observed", "Real", decimals=1),
        Column("with", "Expected with it", decimals=1),
        *words.with_limits(Column("without", "Expected without it", decimals=1), "without_"),
        *words.with_limits(Column("extra", f"Extra {words.noun}", decimals=1)),
    ]
    return Table.of(
        name, f"{capitalised(words.noun)} with and without{_averaged(series, span)}", "description", columns, blocks
    )


def _averaged(series: Series, span: int) -> str:
    calendar = series.calendar
    weeks, rest = divmod(span, calendar.per_week)
    length = counted(weeks, "week") if calendar.has_weekdays and not rest else counted(span, calendar.period)
    return "" if span == 1 else ", averaged by week" if span == calendar.per_week else f", averaged over {length}"


def _activity_table(series: Series, settings: Counts, span: int) -> Table:
    """Over the stretch that has counts. Events are 1 while they last."""
    calendar = series.calendar
    amounts: Mapping[str, Floats] = {name: each.values + each.origin for name, each in series.exposures.items()}
    events = {event.name: np.zeros(calendar.length) for event in settings.events if not event.exposure}
    for name, during in events.items():
        during[series.positions] = series.controls[name]
    groups = np.arange(series.positions[0] // span * span, series.positions[-1] + 1) // span
    start = groups[0] * span
    times = calendar.labels[np.unique(groups) * span]
    blocks = [
        {"name": name, "time": times, "amount": _group_means(values[start : start + len(groups)], groups)}
        for name, values in {**amounts, **events}.items()
    ]
    columns = [
        Column("name", "Activity or event", "text", named="columns"),
        calendar.column(title="From" if span > 1 else ""),
    ]
    columns.append(Column("amount", f"Amount per {calendar.period}"))
    return Table.of("activity", f"What ran when{_averaged(series, span)}", "description", columns, blocks)


def _interrupted_series(
    headline: Fit, counts: Table, policies: list[str], span: int, settings: Counts, words: Wording
) -> Table:
    """As in the classic plot, the lines hold no passing noise, and the one without a policy starts with it."""
    series, blocks, is_rate = headline.series, [], bool(settings.population)
    for name in policies:
        own, groups = counts.where(exposure=name), _groups(series, (name,), span)[0]
        scale = _PEOPLE / _group_means(series.population * series.mean_population, groups) if is_rate else 1
        in_force = np.where(_group_means(series.exposures[name].values[series.positions], groups) != 0, 1, np.nan)
        hidden = _group_means(headline.hidden_counts, groups)
        block: Row = {"exposure": name, "time": own["time"], "observed": own["observed"] * scale}
        block["with"] = (own["with"] - hidden).clip(0) * scale
        blocks.append(block | {key: (own[key] - hidden).clip(0) * scale * in_force for key in ("without", *_WITHOUT)})
    decimals = decimals_for(blocks[0]["with"].mean() / 10, 1)
    measures = [replace(counts.column(key), decimals=decimals) for key in ("observed", "with", "without", *_WITHOUT)]
    per = f"{_PEOPLE:,} people a " * is_rate + series.calendar.period
    title = f"{capitalised(words.noun)} per {per}{_averaged(series, span)}"
    return Table.of("interrupted_series", title, "description", [*counts.columns[:2], *measures], blocks)
