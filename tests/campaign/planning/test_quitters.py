import pytest

from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.counts import Quits, Rate
from engine.work import Work
from tests.campaign.simulated import report_of, row, steady

DATASET, WORK = Dataset.from_frame(steady(days=182)), Work()


def report(*rates, **settings):
    return report_of(DATASET, work=WORK, **{"spend": {"points": 90_000}, "quits": Quits(*rates)} | settings)


def test_quitters_are_the_extra_calls_times_both_rates_and_are_called_assumptions():
    found = report(Rate(0.6, 0.5, 0.8), Rate(0.25, high=0.3))
    cost = row(found, "cost")
    for assumed, share in (("Your rates", 0.15), ("Your lowest", 0.125), ("Your highest", 0.24)):
        own = row(found, "quitters", assumed=assumed)
        assert [own["quitters"], own["lower"]] == pytest.approx([share * cost["extra"], share * cost["lower"]])
        assert [own["cost"], own["cost_upper"]] == pytest.approx([cost["cost"] / share, cost["cost_upper"] / share])
    assert found.topics[-1].findings[0].startswith("If, as you assume, 60% of callers enrol and 25% of those quit")
    assert "quitters" in found.key_tables


def test_an_unclear_effect_claims_no_quitters():
    frame = steady(days=182).assign(calls=steady(1, 182).calls.sample(frac=1, random_state=0).to_numpy())
    found = report_of(frame, quits=Quits(0.6, 0.25), spend={"points": 90_000})
    assert "may have brought no quitters" in found.topics[-1].findings[0]
    assert len(found.table("quitters")) == 1


@pytest.mark.parametrize(
    ("rates", "code", "key"),
    [
        ((0.6, None), "missing_rate", "quit"),
        ((60, 0.25), "bad_rate", "enrolment"),
        ((0.6, Rate(0.25, -0.1)), "bad_rate", "quit"),
        ((Rate(0.6, 0.7, 0.8), 0.25), "bad_rate_range", "enrolment"),
    ],
)
def test_a_bad_rate_is_named_beside_its_control(rates, code, key):
    with pytest.raises(InputError) as caught:
        report(*rates)
    assert (caught.value.note.code, caught.value.note.setting) == (code, f"counts.quits.{key}")


def test_quitters_need_a_campaign():
    with pytest.raises(InputError, match="Choose its activity"):
        report(0.6, 0.25, exposures=(), spend={})
