"""What a reader must know of how the results were made: no weights, and groups that were merged or left out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.recipe.analysis import Analysis
from engine.recipe.data import Data
from engine.recipe.step_wording import describe_conditions
from engine.recipe.steps import ColumnStep, Filter, MarkMissing, Recode
from engine.recipe.survey import Survey
from engine.results.names import Names
from engine.results.report import Report
from engine.survey.inputs.proposal import unused_weight
from engine.survey.inputs.records import Records
from engine.text.names import name_key
from engine.text.phrases import counted, listed, quoted, withholding


def disclosed(
    analysis: Analysis, header: Sequence[str], withheld: Mapping[str, str], report: Report, parts: dict[str, Report]
) -> tuple[Report, dict[str, Report]]:
    """Puts the recipe's disclosures just after the headline and its numbers, and so on every output's first page."""
    assert analysis.survey
    told = _of_the_recipe(analysis.data, analysis.survey, analysis.repeat.by, Names(analysis.words))
    said = [withholding(each, withheld) for each in told]

    def with_them(each: Report) -> Report:
        return replace(
            each, findings=(*each.findings[:2], *said, *each.findings[2:]), disclosures=(*said, *each.disclosures)
        )

    if question := unused_weight(analysis.survey, header):
        report = replace(report, notes=(question, *report.notes))
    return with_them(report), {name: with_them(each) for name, each in parts.items()}


def _of_the_recipe(data: Data, survey: Survey, region: str | None, names: Names) -> Iterator[str]:
    if not (survey.weight or survey.published):
        yield "These results are unweighted: they describe the respondents, who may differ from the population."
    groups = {name_key(name) for name in (*survey.factors, region) if name}
    merged: list[str] = []
    cleared: list[str] = []
    for step in reversed(data.steps):
        if isinstance(step, ColumnStep) and name_key(step.output()) in groups:
            groups.add(name_key(step.column))
            if isinstance(step, Recode):
                merged += _merges(names.within(step.column), step.labels, step.keep_others)
                cleared += _cleared(
                    names.within(step.column), [code for code, label in step.labels.items() if label is None]
                )
            elif isinstance(step, MarkMissing):
                cleared += _cleared(names.within(step.column), list(step.codes))
    for column, labels in (pair for file in data.files for pair in file.recode.items() if name_key(pair[0]) in groups):
        merged += _merges(names.within(column), labels, keeps_others=False)
        cleared += _cleared(names.within(column), [code for code, label in labels.items() if label is None])
    if merged:
        yield f"Groups were merged: {'; '.join(dict.fromkeys(merged))}."
    if cleared:
        yield f"Left out as missing: {'; '.join(dict.fromkeys(cleared))}."
    if filters := [describe_conditions(step) for step in data.steps if isinstance(step, Filter)]:
        yield f"{'Rows' if survey.published else 'Respondents'} were left out unless {'; and '.join(filters)}."


def _merges(column: str, labels: Mapping[str, str | None], keeps_others: bool) -> list[str]:
    """Where the other values are kept, even one code's new label may be that of a group that was there already."""
    codes = defaultdict(list)
    for code, label in labels.items():
        codes[label].append(code)
    return [
        f'in {column}, {quoted(own, 8)} {"counts" if len(own) == 1 else "count"} as "{label}"'
        for label, own in codes.items()
        if label is not None and (len(own) > 1 or (keeps_others and label not in labels))
    ]


def _cleared(column: str, codes: list[object]) -> list[str]:
    return [f"{quoted(codes, 8)} of {column}"] if codes else []


def left_out(records: Records, names: Names) -> Iterator[str]:
    sample = records.sample
    if sample.left_out:
        yield f"Left out for too few respondents or events: {listed(sample.left_out, 10)}."
    levels = {name: np.array(records.predictors[name].levels)[small] for name, small in records.small.items()}
    shown = {names.within(name): [names.group(name, each) for each in own] for name, own in levels.items()}
    if small := [f"{quoted(own)} of {name}" for name, own in shown.items() if own]:
        yield f"Too small to show, and so left out of the findings and charts: {'; '.join(small)}."


def of_the_data(records: Records, names: Names) -> Iterator[str]:
    sample = records.sample
    for split in records.splits:
        labels = [names.group(split.factor, level) for level in records.predictors[split.factor].levels]
        yield (
            f'In {names.within(split.factor)}, "{labels[split.holder]}" seems to include "{labels[split.level]}" '
            "in some waves only, so no finding compares either across that break. Merge the two to follow them."
        )
    missing = {each.name: sample.usable & (each.codes < 0) for each in sample.predictors}
    if lacking := [names.within(name) for name, rows in missing.items() if rows.any()]:
        frequency = sample.design.frequency
        incomplete, everyone = frequency[np.any([*missing.values()], axis=0)].sum(), frequency[sample.usable].sum()
        yield (
            f"Adjusted figures leave out {counted(incomplete, 'respondent')} ({incomplete / everyone:.1%}) "
            f"with no value for {' or '.join(lacking)}."
        )
