"""The two questions that Driftline answers, one for each model."""

from typing import NamedTuple

from msgspec.structs import replace

from engine.recipe.analysis import Analysis
from engine.recipe.counts import Counts
from engine.recipe.survey import Survey


class Example(NamedTuple):
    name: str
    title: str
    explanation: str


class Question(NamedTuple):
    title: str
    explanation: str
    needs: str
    example: str
    tutorial: str
    blank: Survey | Counts
    other_examples: tuple[Example, ...] = ()


# By the model's key in the recipe.
QUESTIONS = {
    "survey": Question(
        "Who is being left behind?",
        "See how smoking, or any yes-or-no outcome, is changing in each group, and whether the gaps are widening.",
        "You need a survey repeated in three or more years or months, or its published table.",
        "survey",
        "tutorial-survey.md",
        Survey(),
    ),
    "counts": Question(
        "Did the campaign work?",
        "Estimate how many extra calls, visits or sign-ups the advertising brought, and what each one cost.",
        "You need counts over time, and when the campaign ran.",
        "campaign",
        "tutorial-campaign.md",
        Counts(),
        (
            Example("markets", "Try several markets", "See a made-up call log and flowchart for five markets."),
            Example("quitline", "Try a published case", "See made-up calls like those of the published study."),
        ),
    ),
}


def question_of(analysis: Analysis) -> str | None:
    return next((key for key in QUESTIONS if getattr(analysis, key)), None)


def with_model(analysis: Analysis, model: Survey | Counts) -> Analysis:
    survey, counts = (model, None) if isinstance(model, Survey) else (None, model)
    return replace(analysis, survey=survey, counts=counts)
