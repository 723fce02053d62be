"""Odds ratios, or differences in a mean, against the reference groups: constant, over time, and within interactions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.common.stopping import stop_if_asked
from engine.common.stretches import runs
from engine.fitting.bands import two_sided_p
from engine.results.intervals import Interval
from engine.results.names import TIDIED, Names
from engine.results.tables import P_VALUE, Column, Table
from engine.survey.estimates.effect_scale import EffectScale
from engine.survey.model.drift_test import DriftScore
from engine.survey.model.estimate import Estimate
from engine.survey.model.inference import Contrast, Inference
from engine.text.phrases import confidence_label

MOST_CURVE_POINTS = 500
PER_UNIT = "per unit"
VARIABLE = Column("variable", "Variable", "text", named="columns")
LEVEL = Column("level", "Group", "text", named="groups")
REFERENCE = Column("reference", "Compared with", "text", named="groups")
SMALL_GROUP = Column("small_group", "Too small to show", "flag", detail=True)
DRIFT_P = Column("drift_p", "p for change over time", "p_value")
_LABELS = (Column("label", "As in the data", "text"), Column("comparison", "Comparison", "text"))
BAND = (Column("band_lower", "Band, lower"), Column("band_upper", "Band, upper"))


@dataclass(frozen=True)
class Comparison:
    """A level against its reference, or one more unit of a number."""

    variable: str
    level: int
    reference: int | None
    names: dict[str, str | None]
    inference: Inference  # on these groups' own degrees of freedom

    @property
    def levels(self) -> tuple[int, ...]:
        return () if self.reference is None else (self.level, self.reference)

    @property
    def small(self) -> bool:
        return bool(self.levels and self.inference.model.records.small[self.variable][self.level])


def comparisons(inference: Inference, names: tuple[str, ...]) -> Iterator[Comparison]:
    for name in names:
        levels, reference = inference.model.records.predictors[name].levels, inference.references.get(name)
        if reference is None:
            yield Comparison(name, 0, None, {"variable": name, "level": PER_UNIT, "reference": None}, inference)
        for level, label in enumerate(levels):
            stop_if_asked()
            if reference is not None and level != reference:
                labels: dict[str, str | None] = {"variable": name, "level": label, "reference": levels[reference]}
                yield Comparison(name, level, reference, labels, inference.about(name, level, reference))


def scale_of(inference: Inference) -> EffectScale:
    return EffectScale.of(inference.model.records.measure)


def _effect_columns(inference: Inference) -> tuple[Column, ...]:
    """An odds ratio for one dollar of income needs more decimals."""
    widest = max((each.scale for each in inference.model.records.predictors.values()), default=1)
    return scale_of(inference).column(max(0, round(np.log10(widest)))).with_limits(inference.confidence)


def effect_cells(inference: Inference, estimate: Floats, se: Floats) -> dict[str, Any]:
    p_value = two_sided_p(estimate / np.maximum(se, 1e-300), inference.df)
    scale = scale_of(inference)
    effect = scale.shown(Interval.around(estimate, inference.critical * se)).cells(scale.key, "")
    return {**scale.linear_cells(estimate, se), **effect, "p_value": p_value}


def _over_waves(each: Comparison, contrast: Contrast) -> Floats:
    """The contrast's rows at the waves in which both groups have data."""
    times = each.inference.model.records.timeline.times
    return contrast.rows(times[each.inference.support.at(times, each.variable, *each.levels)])


def average(each: Comparison, contrast: Contrast) -> Estimate | None:
    """Over time. A constant odds ratio needs only that each group has data at some time."""
    inference = each.inference
    rows = _over_waves(each, contrast)
    if each.variable not in inference.model.varying:
        known = not each.levels or inference.support.covered[each.variable][list(each.levels)].any(axis=1).all()
        rows = contrast.rows(inference.model.records.timeline.times[: int(known)])
    if not len(rows):
        return None
    value, se = contrast.at(rows.mean(axis=0))
    return Estimate(float(value), float(se), inference.df)


def _average_cells(each: Comparison, contrast: Contrast) -> dict[str, Any]:
    found = average(each, contrast)
    return effect_cells(each.inference, np.array(found.value), np.array(found.se)) if found else {}


def effects_table(inference: Inference, tests: Mapping[str, DriftScore], names: Names = TIDIED) -> Table:
    rows, scale = [], scale_of(inference)
    for each in comparisons(inference, tuple(inference.model.records.predictors)):
        features = inference.log_odds_ratio(each.variable, each.level)
        label = f"{each.variable}: {each.names['level']}" + (f" vs {each.names['reference']}" if each.levels else "")
        row = {**each.names, **_average_cells(each, inference.contrast(*features)), "label": label}
        groups = (
            names.group(each.variable, level) for level in (each.names["level"], each.names["reference"]) if level
        )
        row["comparison"] = f"{names.column(each.variable)}: {' vs '.join(groups)}"
        if each.variable in inference.model.varying:
            test, curve = tests[each.variable], inference.curve(*features)
            row |= {"varies": True, "drift_p": test.level_p_value(*each.levels) if each.levels else test.p_value}
            if len(waves := _over_waves(each, curve)) > 1:
                row |= scale.shown(curve.interval(waves[-1] - waves[0], each.inference.critical)).cells("change")
        rows.append({**row, SMALL_GROUP.name: each.small})
    title = f"Last {scale.noun} {'over' if scale.is_ratio else 'less'} first"
    change = Column("change", title, decimals=scale.decimals).with_limits(inference.confidence, "change_")
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, *_effect_columns(inference), P_VALUE),
        *(Column("varies", "Varies over time", "flag"), DRIFT_P),
        *(replace(each, detail=True) for each in (*change, *scale.linear_columns(), *_LABELS)),
        SMALL_GROUP,
    )
    footnotes = [f"Each {scale.noun} is adjusted for the other variables. One that varies is averaged over time."]
    if inference.model.form.interactions:
        footnotes.append("A variable in an interaction is averaged over the other variable's groups, by their sizes.")
    return Table.of("effects", f"{scale.title}s", "answers", columns, rows, footnotes)


def interaction_p_value(inference: Inference, first: str, second: str) -> float:
    """Wald's F test that no odds ratio of one factor depends on the other, among the groups large enough to show."""
    model, contrasts = inference.model, []
    for name in (first, second):
        levels = np.eye(model.records.predictors[name].size)[~model.records.small[name], 1:]
        contrasts.append(levels[1:] - levels[:1])
    rows, own = np.kron(*contrasts), model.constant_columns[first, second]
    estimate, tested = rows @ inference.coefficients[own], len(rows)
    df = min(inference.df, 1e9) - tested + 1
    if not tested or df < 1:
        return np.nan
    statistic = estimate @ np.linalg.lstsq(rows @ inference.covariance[own, own] @ rows.T, estimate)[0]
    return float(special.fdtrc(tested, df, statistic * df / (df + tested - 1) / tested))


def interactions_table(inference: Inference) -> Table:
    rows, scale = [], scale_of(inference)
    for pair in inference.model.form.interactions:
        joint_p = interaction_p_value(inference, *pair)
        for name, other in (pair, pair[::-1]):
            for each in comparisons(inference, (name,)):
                usual, _ = inference.log_odds_ratio(name, each.level, {other: inference.references[other]})
                for level, label in enumerate(inference.model.records.predictors[other].levels):
                    constant, timed = inference.log_odds_ratio(name, each.level, {other: level})
                    row = {**each.names, **_average_cells(each, inference.contrast(constant, timed))}
                    if level != inference.references[other]:
                        extra = _average_cells(each, inference.contrast(constant - usual, 0 * timed))
                        row |= {"ratio": extra.get(scale.key), "ratio_p": extra.get("p_value")}
                    rows.append({**row, "within": f"{other}: {label}", "joint_p": joint_p})
    word = "Ratio" if scale.is_ratio else "Difference"
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, Column("within", "Within", "text"), *_effect_columns(inference)),
        *(P_VALUE, Column("ratio", f"{word} of {scale.noun}s"), Column("ratio_p", "p for interaction", "p_value")),
        *(Column("joint_p", "p for the whole interaction", "p_value"), *scale.linear_columns()),
    )
    footnote = (
        f"The {word.lower()} compares each {scale.noun} with the one within the other variable's reference group."
    )
    return Table.of("interactions", f"{scale.title}s within groups", "answers", columns, rows, [footnote])


def curves_table(inference: Inference) -> Table:
    model, timeline, scale = inference.model, inference.model.records.timeline, scale_of(inference)
    times = timeline.times[timeline.shown(MOST_CURVE_POINTS)]
    slopes = model.time.at(times, slope=True)
    blocks = []
    for each in comparisons(inference, model.form.varying):
        features = inference.log_odds_ratio(each.variable, each.level)
        curve, contrast = inference.curve(*features), inference.contrast(*features)
        covered = inference.support.at(times, each.variable, *each.levels)
        band, limits, se = each.inference.band(curve, curve.rows(times), covered)
        slope, *_ = each.inference.band(contrast, slopes, covered & (covered.sum() > 1))
        cells = {
            **scale.shown(band).cells(scale.key, "band_"),
            **scale.shown(limits).cells(scale.key, ""),
            **slope.times(scale.unit).cells("slope"),
            SMALL_GROUP.name: each.small,
        }
        blocks.append({**each.names, "time": times, **scale.linear_cells(band.value, se), **cells})
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, timeline.column(), *_effect_columns(inference)),
        *(*BAND, *scale.linear_columns()),
        Column("slope", f"Slope per {timeline.unit}", decimals=3),
        *(Column(f"slope_{end}", f"Slope band, {end}", decimals=3) for end in ("lower", "upper")),
        SMALL_GROUP,
    )
    footnote = (
        f"The limits hold at each time alone. A band holds the whole curve at once, with "
        f"{confidence_label(inference.confidence)} confidence. Slopes are of the smooth {scale.linear_noun}. "
        "Cells are blank where either group has no data."
    )
    return Table.of("curves", f"{scale.title}s over time", "model", columns, blocks, [footnote])


def periods_table(inference: Inference, curves: Table) -> Table:
    rows, scale = [], scale_of(inference)
    for each in comparisons(inference, inference.model.form.varying):
        curve = curves.where(variable=each.variable, level=each.names["level"])
        clear = {"rising": curve["slope_lower"] > 0, "falling": curve["slope_upper"] < 0}
        for first, last, direction in sorted((*run, word) for word, flags in clear.items() for run in runs(flags)):
            when = {"from": curve["time"][first], "to": curve["time"][last]}
            ratios = {f"{scale.key}_from": curve[scale.key][first], f"{scale.key}_to": curve[scale.key][last]}
            rows.append({**each.names, "direction": direction, **when, **ratios})
    timeline = inference.model.records.timeline
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, Column("direction", f"{scale.title} was", "text")),
        *(timeline.column("from", "From"), timeline.column("to", "To")),
        *(Column(f"{scale.key}_from", f"{scale.title} at start"), Column(f"{scale.key}_to", f"{scale.title} at end")),
    )
    footnote = "The simultaneous band on the slope excludes zero. At other times the direction is unclear, not flat."
    title = f"When {'an' if scale.is_ratio else 'a'} {scale.noun} was clearly rising or falling"
    return Table.of("periods", title, "answers", columns, rows, [footnote])
