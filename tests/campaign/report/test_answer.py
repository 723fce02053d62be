import re

import numpy as np
import pytest

from engine.campaign.analysis import analyse
from engine.data.dataset import Dataset
from engine.examples import campaign
from engine.recipe.analysis import Words
from engine.results.names import Names
from engine.work import Work
from tests.campaign.simulated import report_of, row
from tests.validation import count_truths as truths

JARGON = re.compile(r"exposure|\bpart\b|alpha\(t\)|hangs on|the paper", re.IGNORECASE)


def policy_report(change):
    truth = truths.policy(np.random.default_rng(4), change)
    return report_of(truth.frame, exposures=(), **truth.settings)


@pytest.fixture(scope="module")
def example():
    names = Names(Words(columns={"tv_grp": "television"}, noun="quitline calls", currency="£"))
    return analyse(Dataset.from_frame(campaign.simulate()), campaign.SETTINGS, 0.95, Work(), names)


def test_the_key_numbers_are_the_tables_own_in_the_users_words(example):
    joint, cost = row(example, "joint_impact"), row(example, "cost")
    extra, each, following = example.key_numbers
    assert (extra.label, extra.value) == ("Extra quitline calls", f"{round(joint['extra'], -2):,.0f}")
    assert extra.detail.startswith(f"{round(joint['lower'], -2):,.0f} to {round(joint['upper'], -2):,.0f}")
    assert (each.label, each.value) == ("Cost of each: Television", f"£{cost['cost']:.0f}")
    assert following.value == f"£{cost['next_cost']:.0f}"
    assert [figure.title for figure in example.answer_figures] == [
        "Quitline calls were higher with the campaign",
        "More television brings less each time",
    ]


@pytest.mark.parametrize("change", [None, lambda years: 0 * years, lambda years: -0.2 + 0 * years])
def test_what_a_director_reads_is_short_and_free_of_jargon(example, change):
    report = policy_report(change) if change else example
    figures = [each for each in report.figures if each.section == "answers"]
    tables = [each for each in report.tables if each.section == "answers"]
    read = [*report.findings, report.scope, *(f"{each.title} {each.subtitle} {each.caption}" for each in figures)]
    read += [" ".join([each.title, *each.footnotes, *(column.title for column in each.columns)]) for each in tables]
    assert len(report.findings[0].split()) <= 25 and not JARGON.search(" ".join(read))


def test_a_fall_is_worded_and_titled_as_a_fall():
    report = policy_report(lambda years: -0.2 + 0 * years)
    assert f"about {-row(report, 'impact')['change']:.0%} lower" in report.findings[0]
    assert " were lower with " in report.answer_figures[0].title and report.key_numbers[0].value.endswith("% fewer")
