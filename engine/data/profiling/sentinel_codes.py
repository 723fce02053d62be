"""Points out codes such as 99 that a model would take for an amount, or for a group of their own."""

from collections.abc import Iterator

from engine.common.problems import Note
from engine.data.dataset import Dataset
from engine.data.profiling.catalogue import summarise
from engine.recipe.analysis import Analysis

_AS_AMOUNTS = "Each counts as an amount unless you mark it as missing, or label it 0, on the Prepare page."
_AS_GROUPS = "Each is a group of its own unless you mark it as missing on the Prepare page."


def suspect_notes(analysis: Analysis, dataset: Dataset) -> Iterator[Note]:
    survey, counts = analysis.survey, analysis.counts
    roles = (
        ("survey.factors", tuple(survey.factors) if survey else (), _AS_GROUPS),
        ("survey.numbers", survey.numbers if survey else (), _AS_AMOUNTS),
        ("counts.controls", counts.controls if counts else (), _AS_AMOUNTS),
    )
    for setting, names, advice in roles:
        for name in names:
            if dataset.kind(name) == "number" and (suspects := summarise(dataset, name).suspect_codes()):
                yield Note("suspect_codes", f"{suspects} {advice}", setting, "warning")
