"""The survey model's settings."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import astuple, replace

from engine.common.problems import Note
from engine.recipe.analysis import Analysis, Outcome
from engine.recipe.survey import AgeStandard, Factor, ReplicateWeights
from engine.survey.inputs.proposal import unused_weight, with_replicates
from engine.survey.inputs.replicate_names import FEWEST_REPLICATES, METHODS, likely_replicates, numbered_sets
from gui.panels import published, shared
from gui.panels.context import Context, columns, fixed, is_category, is_number, is_quantity
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice, column_choice
from gui.panels.editors.compound import Converted, Either, Part, Parts
from gui.panels.editors.rows import Rows, column_list
from gui.panels.editors.simple import Check, Name, Number
from gui.panels.form import Field, Section
from gui.panels.outcome_values import OutcomeValues
from gui.panels.published import has_records, is_published
from gui.panels.target import target_editor
from gui.panels.time_points import time_points

_SELECTION = {"auto": "Let Driftline test each one", "as_published": "The published procedure (over-selects)"}
_MEASURES = {"share": "The percentage with an answer", "mean": "The mean"}
_RELIABILITY = {"nchs": "By the NCHS rule", "brfss": "By the BRFSS rule", "none": "Never"}


def _variables(context: Context) -> Mapping[Any, str]:
    return {name: name for name in (*context.survey.factors, *context.survey.numbers)}


def _factors(context: Context) -> Mapping[Any, str]:
    return {name: name for name in context.survey.factors}


def _references(context: Context) -> Mapping[Any, str]:
    name, factor = context.whole
    levels, effects = context.levels(name), context.table("observed_changes" if is_published(context) else "effects")
    # The run counts only complete respondents, so its own choice is the one to show once there is one.
    used = effects.where(variable=name)["reference"] if effects and factor.reference is None else ()
    largest = next(filter(None, used), None)
    if has_records(context):
        largest = largest or max(levels, key=lambda level: levels[level], default=None)
    return {None: f"{largest} (largest)" if largest else "The largest"} | {level: level for level in levels}


def _has_blanks(context: Context) -> bool:
    name, factor = context.whole
    column = context.column(name)
    return has_records(context) and (factor.keep_unknown or not column or column.sampled or column.missing > 0)


def _keeping_blanks(context: Context) -> str:
    column = context.column(context.whole[0])
    share = f" ({column.missing / column.rows:.1%})" if column and column.rows else ""
    return f"Keep blanks{share} as “Unknown”"


def _may_be_ranked(context: Context) -> bool:
    name, factor = context.whole
    return bool(factor.ranked or len(context.levels(name)) > 2)


def _factor_row() -> Editor:
    return Parts(
        [Part("0", "", Name()), Part("1.reference", "compared with", Choice(_references), caption="vs")],
        [Part("1.keep_unknown", "keep unknown", Check(_keeping_blanks), shown=_has_blanks)],
        [Part("1.ranked", "ranked", Check("Ranked, most advantaged first"), shown=_may_be_ranked)],
        [Part("1.total", "total", Choice(published.totals), "Total", is_published)],
    )


def _interaction_row() -> Editor:
    return Parts([Part("0", "first", Choice(_factors)), Part("1", "second", Choice(_factors), caption="by")])


def _outcome_row() -> Editor:
    parts = Parts(
        [Part("0.column", "", Name())],
        [Part("0", "counts as yes", OutcomeValues(), "Counts as yes", shown=lambda context: context.survey.has_event)],
    )
    return Converted(parts, lambda outcome: (outcome,), lambda whole: whole[0])


def _event_editor() -> Editor:
    editor: Converted = Converted(
        OutcomeValues(),
        lambda survey: Outcome(survey.outcome, survey.event, survey.answers),
        lambda outcome: replace(editor.value, event=outcome.event, answers=outcome.answers),
    )
    return editor


def _factors_editor() -> Editor:
    return Rows(_factor_row, "Add a column…", lambda _, name: (name, Factor()), columns(is_category, unused=True))


def _age_groups(context: Context) -> Mapping[str, int]:
    standard = context.survey.age_standard
    return context.levels(standard.column if standard else None)


def _age_standard_editor() -> Editor:
    def row() -> Editor:
        return Parts([Part("0", "", Name(lambda _, level: level)), Part("1", "size", Number(0, 1e12, decimals=6))])

    def unlisted(context: Context) -> Mapping[Any, str]:
        return {level: level for level in _age_groups(context) if level not in context.whole[1]}

    population = Either(
        fixed({"us_2000": "US 2000 standard population"}),
        "My own standard population",
        lambda context: {level: float(rows) for level, rows in _age_groups(context).items()},
        Rows(row, "Add an age group…", lambda _, level: (level, 0.0), unlisted),
    )
    parts = Parts(
        [Part("0", "", column_choice(is_category, "Do not standardise"))],
        [Part("1", "population", population, shown=lambda context: context.whole[0])],
    )
    return Converted(
        parts,
        lambda standard: (standard.column, standard.population) if standard else (None, "us_2000"),
        lambda pair: AgeStandard(*pair) if pair[0] else None,
    )


def _weight_has_blanks(context: Context) -> bool:
    column = context.column(context.survey.weight)
    return bool(context.survey.other_weights or (column and column.missing))


def _forget_other_weights(before: Context, after: Context) -> Analysis:
    """They were other names for the old weight."""
    return replace(after.analysis, survey=replace(after.survey, other_weights=()))


def _replicate_sets(context: Context) -> Mapping[Any, str]:
    sets = numbered_sets(each.name for each in context.columns if is_number(each))
    return {None: "None"} | {
        prefix: f"{found[min(found)]} to {found[max(found)]}"
        for prefix, found in sets.items()
        if len(found) >= FEWEST_REPLICATES
    }


def _has_replicates(context: Context) -> bool:
    return bool(context.survey.replicates or len(_replicate_sets(context)) > 1)


def _may_have_clusters(context: Context) -> bool:
    return bool(not context.survey.replicates or context.survey.strata or context.survey.cluster)


def _replicates_editor() -> Editor:
    methods = Choice(fixed({key: title[0].upper() + title[1:] for key, title in METHODS.items()}))
    coefficient = Number(0, 0.99, step=0.1, decimals=2)
    parts = Parts(
        [Part("0", "", Choice(_replicate_sets))],
        [Part("1", "method", methods, caption="Method", shown=lambda context: context.whole[0])],
        [Part("2", "coefficient", coefficient, caption="Coefficient", shown=lambda context: context.whole[1] == "fay")],
    )
    return Converted(
        parts,
        lambda chosen: astuple(chosen) if chosen else (None, "jackknife", 0.5),
        lambda whole: ReplicateWeights(*whole) if whole[0] else None,
    )


def _settle_design(before: Context, after: Context) -> Analysis:
    """A set of replicates that has just been chosen starts with the method and the weight that its names suggest."""
    old, new, names = before.survey.replicates, after.survey.replicates, [each.name for each in before.columns]
    if new is None or (old and old.prefix == new.prefix):
        return after.analysis
    likely = next((each for each in likely_replicates(names) if each.prefix == new.prefix), new)
    return replace(after.analysis, survey=with_replicates(after.survey, likely, names))


def weight_question(context: Context) -> Note | None:
    survey = context.analysis.survey
    return unused_weight(survey, [each.name for each in context.columns]) if survey else None


def _has_design(context: Context) -> object:
    return context.survey.weight or context.survey.strata or context.survey.cluster or weight_question(context)


def _ask_for_the_event(before: Context, after: Context) -> Analysis:
    """The code for "yes" differs between columns, so the old one must not carry over unnoticed."""
    column = before.column(after.survey.outcome)
    is_amount = (
        column and is_quantity(column) and column.distinct > 2 and not after.survey.totals and has_records(after)
    )
    survey = replace(after.survey, event=None, answers={}, measure="mean" if is_amount else "share")
    return replace(after.analysis, survey=survey)


def _may_be_a_mean(context: Context) -> bool:
    column = context.column(context.survey.outcome)
    has_amounts = bool(column and is_number(column) and column.distinct > 2 and not context.survey.totals)
    return has_records(context) and (has_amounts or context.survey.measure == "mean")


def _forget_events(before: Context, after: Context) -> Analysis:
    repeat = after.analysis.repeat
    repeat = replace(repeat, outcomes=tuple(Outcome(each.column) for each in repeat.outcomes))
    return replace(after.analysis, survey=replace(after.survey, event=None, answers={}), repeat=repeat)


def _count_events(before: Context, after: Context) -> Analysis:
    """With totals, a column of amounts holds numbers of events."""
    return replace(after.analysis, survey=replace(after.survey, measure="share"))


def _forget_removed(before: Context, after: Context) -> Analysis:
    """A variable that leaves the model leaves the lists that name it."""
    survey, gone = after.survey, _variables(before).keys() - _variables(after).keys()
    varying = survey.varying if isinstance(survey.varying, str) else tuple(v for v in survey.varying if v not in gone)
    interactions = tuple(pair for pair in survey.interactions if gone.isdisjoint(pair))
    return replace(after.analysis, survey=replace(survey, varying=varying, interactions=interactions))


def survey_sections() -> list[Section]:
    main = [
        published.kind_of_row(),
        Field("survey.outcome", lambda: column_choice(lambda column: column.distinct == 2), then=_ask_for_the_event),
        Field("survey.measure", lambda: Choice(fixed(_MEASURES)), shown=_may_be_a_mean, then=_forget_events),
        Field("survey.event", _event_editor, path="survey", shown=lambda context: context.survey.has_event),
        Field("survey.time", shared.time_editor),
        published.rows_to_use(),
        Field("survey.factors", _factors_editor, then=_forget_removed),
        published.errors(),
        Field("survey.numbers", lambda: column_list(is_quantity), has_records, _forget_removed),
        Field("survey.varying", lambda: shared.automatic_or_ticked(_SELECTION, _variables), has_records),
    ]
    design = [
        Field("survey.weight", lambda: column_choice(is_quantity, "None"), then=_forget_other_weights),
        Field("survey.other_weights", lambda: column_list(is_quantity), shown=_weight_has_blanks),
        Field("survey.replicates", _replicates_editor, shown=_has_replicates, then=_settle_design),
        Field("survey.strata", lambda: column_list(is_number, unused=False), shown=_may_have_clusters),
        Field("survey.cluster", lambda: column_choice(is_number, "None"), shown=_may_have_clusters),
    ]
    aggregated = [
        Field("survey.frequency", lambda: column_choice(is_quantity, "None")),
        Field("survey.totals", lambda: column_choice(is_quantity, "None"), then=_count_events),
    ]
    prevalence = [
        Field("survey.change_from", lambda: Choice(time_points("The first time point"))),
        Field("survey.change_to", lambda: Choice(time_points("The last time point"))),
        Field("survey.reliability", lambda: Choice(fixed(_RELIABILITY)), has_records),
        Field("survey.age_standard", _age_standard_editor, has_records),
    ]
    advanced = [
        Field("survey.steps", lambda: Rows(lambda: Choice(time_points()), "+ Add a change of method", lambda *_: "")),
        Field("survey.interactions", lambda: Rows(_interaction_row, "+ Add a pair", lambda *_: ("", "")), has_records),
        Field("survey.shape", lambda: Choice(fixed({"curve": "Smooth curves", "line": "Straight lines"})), has_records),
        Field("survey.basis_size", shared.basis_size_editor, has_records),
        Field("survey.bootstrap", shared.replicates_editor, has_records),
        Field("survey.seed", shared.seed_editor, has_records),
    ]
    return [
        Section("Outcome, time and groups", main, opens=lambda _: True),
        Section("Survey design", design, opens=_has_design, shown=has_records),
        Section(
            "Rows that stand for many people",
            aggregated,
            opens=lambda c: c.survey.frequency or c.survey.totals,
            shown=has_records,
        ),
        Section("Prevalence and change", prevalence),
        Section("Target", [Field("survey.target", target_editor)], opens=lambda context: context.survey.target),
        Section("Advanced", advanced),
        *shared.closing_sections(_outcome_row, lambda column: column.distinct == 2),
    ]
