import numpy as np
import pytest

from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.examples import campaign
from engine.work import Work
from tests.campaign.simulated import report_of, row, steady

FRAME = campaign.simulate().assign(radio_spend=lambda frame: 25 * frame.radio_grp)
DATASET, WORK = Dataset.from_frame(FRAME), Work()
SPEND = {"tv_grp": "tv_spend", "radio_grp": "radio_spend"}


def report(**settings):
    return report_of(DATASET, work=WORK, **{"exposures": tuple(SPEND), "spend": SPEND} | settings)


def sliders(of):
    return next(topic.sliders for topic in of.topics if topic.sliders)


def true_gain(scales):
    changed = FRAME.assign(**{name: scale * FRAME[name] for name, scale in scales.items()})
    return sum(campaign.true_extra(changed).values()).sum() - sum(campaign.true_extra(FRAME).values()).sum()


def test_each_interval_holds_the_truth_and_agrees_with_the_response_curve():
    found = report()
    for each in found.table("what_if").rows():
        names = [each["exposure"]] if each["exposure"] in SPEND else SPEND
        assert each["lower"] < true_gain(dict.fromkeys(names, each["scale"])) < each["upper"]
        assert (each["untried"] > 0) == (each["scale"] > 1)
    more, ran = (row(found, "response", exposure="tv_grp", scale=scale)["extra"] for scale in (1.5, 1.0))
    assert row(found, "what_if", exposure="tv_grp", scale=1.5)["extra"] == pytest.approx(more - ran)
    assert row(found, "what_if", exposure="tv_grp", scale=0.8)["spend_change"] == pytest.approx(
        -0.2 * FRAME.tv_spend.sum(), rel=0.01
    )


@pytest.mark.parametrize("budget", [None, 200_000, 900_000])
def test_the_best_split_spends_the_budget_and_no_split_on_a_grid_is_sure_of_much_more(budget):
    found = report(budget=budget)
    model, splits = sliders(found).budget, found.table("budget_split")
    best = splits.where(plan="Best split") or splits.where(plan="Today's split")
    total, (tv, radio) = budget or model.spend({}), (each.spent for each in model.priced)
    assert best["spend"].sum() == pytest.approx(total)
    rivals = [{"radio_grp": scale, "tv_grp": (total - scale * radio) / tv} for scale in np.linspace(0, 2, 41)]
    today, suggested = model.at_todays_shares(rivals[0]), dict(zip(best["exposure"], best["scale"], strict=True))
    own, *others = (model.gain(each, today, confidence=0.6).extra.lower for each in (suggested, *rivals))
    assert own > max(others) - 0.003 * row(found, "joint_impact")["extra"]


def test_the_suggestion_gains_by_the_truth_and_says_that_it_goes_beyond_the_doses_seen():
    found = report()
    best, plan = found.table("budget_split").where(plan="Best split"), row(found, "plans", plan="Best split")
    assert 0 < true_gain(dict(zip(best["exposure"], best["scale"], strict=True))) < plan["upper"]
    assert plan["chance"] > 0.8 and (plan["chance"] > 0.975) == (plan["from_split_lower"] > 0)
    (sentence,) = (each for each in found.findings if "today's split" in each)
    assert "beyond any dose that has run (radio GRP for" in sentence


def test_the_sliders_start_at_the_headline_and_a_saved_plan_repeats_them():
    found, plan = report(), {"tv_grp": 0.7}
    _, extra, cost = sliders(found).reading({}).numbers
    assert [extra.value, cost.value] == [each.value for each in found.key_numbers[:2]]
    reading = sliders(found).reading(plan)
    assert not reading.caution
    assert any(f"about {reading.numbers[0].value} calls" in each for each in report(what_if=plan).findings)


def test_no_activity_at_all_loses_the_whole_impact():
    found = report(what_if=dict.fromkeys(SPEND, 0.0))
    lost, impact = row(found, "plans", plan="Your plan"), row(found, "joint_impact")
    assert [lost["extra"], lost["lower"]] == pytest.approx([-impact["extra"], -impact["upper"]])
    assert len(sliders(found).reading(dict.fromkeys(SPEND, 0.0)).numbers) == 1


def test_a_channel_without_a_cost_has_a_slider_and_stays_out_of_the_split():
    found = report(spend={"tv_grp": "tv_spend"}, budget=300_000)
    assert list(sliders(found).labels) == list(SPEND) and not sliders(found).can_split
    assert row(found, "budget_split", plan="Today's split", exposure="radio_grp")["scale"] == 1


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"budget": -5}, "bad_budget"),
        ({"budget": 5e6}, "budget_too_large"),
        ({"budget": 5, "spend": {}}, "unpriced_budget"),
        ({"what_if": {"tv_grp": -0.1}}, "bad_scale"),
        ({"what_if": {"tv_grp": 120}}, "bad_scale"),
        ({"what_if": {"posters": 1.2}}, "not_an_exposure"),
    ],
)
def test_bad_input_is_named(settings, code):
    with pytest.raises(InputError) as caught:
        report(**settings)
    assert caught.value.note.code == code


def test_a_switch_has_no_slider():
    frame = steady(days=140).assign(points=lambda frame: np.sign(frame.points))
    assert not any(topic.sliders for topic in report_of(frame).topics)
    with pytest.raises(InputError, match="No activity has an amount"):
        report_of(frame, what_if={"points": 1.2})
