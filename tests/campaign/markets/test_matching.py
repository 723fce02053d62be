import numpy as np
import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.recipe.counts import Event
from tests.campaign.markets.hands import advertising, policy, report_of, row


def test_the_controls_that_move_like_the_market_carry_the_weight():
    truth = policy(count=8)
    frame, swing = truth.frame, np.repeat(np.exp(0.4 * np.sin(np.arange(84) / 9)), 8)
    frame = frame.assign(calls=(frame.calls * np.where(frame.market.isin(["M0", "M3", "M5"]), swing, 1)).round())
    report = report_of(truth, frame)
    weights = report.table("control_weights")
    assert set(weights["market"][:2]) == {"M3", "M5"}
    assert weights["weight"][:2].sum() > 2 / 3
    assert row(report, "matched")["change_lower"] < -0.13 < row(report, "matched")["change_upper"]


def test_the_chart_the_tables_and_the_headline_agree_with_the_raw_counts():
    truth = policy(effect=-0.3)
    report, own = report_of(truth), truth.frame[truth.frame.market == "M0"]
    path, impact = report.table("match"), row(report, "impact")
    assert path["observed"] == pytest.approx(own.calls.to_numpy())
    assert (path["observed"] - path["without"])[60:].sum() == pytest.approx(impact["extra"])
    assert impact["change"] == pytest.approx(impact["extra"] / path["without"][60:].sum())
    assert row(report, "matched")["average"] == pytest.approx(impact["extra"] / 24)
    assert np.isnan(path["without_lower"][:60]).all()
    assert report.findings[0].startswith(f"With the ban in M0, calls were about {-impact['change']:.0%} lower")
    assert report.answer_figures[0].name == "match"


@pytest.mark.parametrize("codes", [(0, 1), (1, 2), (0, 0.25), (5, 4)])
def test_a_column_gives_the_same_answer_as_an_event_whatever_its_codes(codes):
    truth = policy()
    frame = truth.frame.assign(law=np.where(truth.frame.law, codes[1], codes[0]))
    as_column = report_of(truth, frame, events=(), exposures=("law",))
    assert row(as_column, "impact")["extra"] == pytest.approx(row(report_of(truth), "impact")["extra"])


def test_a_growing_population_does_not_pass_for_the_policy():
    truth = policy(effect=0)
    frame = truth.frame.assign(people=np.where(truth.frame.law, 150_000, 100_000))
    frame["calls"] = (frame.calls * frame.people / 100_000).round()
    report = report_of(truth, frame, population="people")
    assert row(report, "impact")["change"] == pytest.approx(row(report_of(truth), "impact")["change"], abs=0.02)
    assert report.table("match")["observed"] == pytest.approx(truth.frame.calls[::12].to_numpy(), abs=0.5)


def test_an_event_is_told_from_the_advertising_beside_it():
    truth = advertising(sizes=(1500, 1200, 1000, 900, 800, 1000))
    frame = truth.frame.copy()
    during = (frame.market == "M1") & frame.date.between("2024-01-01", "2024-04-28")
    added = (0.25 * frame.calls[during]).round()
    frame.loc[during, "calls"] += added
    offer = Event("patches", "2024-01-01", "2024-04-28", exposure=True, markets=("M1",))
    report = report_of(truth, frame, events=(offer,))
    found = row(report, "impact", exposure="patches")
    assert 0 < found["lower"] < added.sum() < found["upper"]
    assert report.findings[0].startswith("The campaign brought")


def test_a_policy_that_reaches_every_market_in_turn_is_a_share_of_their_counts_while_in_force():
    report = report_of(policy(count=5, starts=(25, 35, 50, 60, 70), effect=-0.3))
    assert "matched" not in {table.name for table in report.tables}
    assert row(report, "impact")["change"] == pytest.approx(np.expm1(-0.3 * 1.13), abs=0.03)


def test_a_policy_in_all_markets_at_once_is_judged_on_their_total():
    truth = policy(effect=0, shock=-0.25)
    report = report_of(truth, events=(Event("ban", "1995-01", lasting=True, exposure=True),))
    assert row(report, "impact")["change_lower"] < np.expm1(-0.25) < row(report, "impact")["change_upper"] < 0


def test_controls_that_lack_the_earlier_years_are_refused():
    truth = policy(count=3)
    frame = truth.frame[(truth.frame.market == "M0") | (truth.frame.date > pd.Timestamp("1994-01-01"))]
    with pytest.raises(InputError, match='No market without "ban" has counts for most of the periods of "M0"'):
        report_of(truth, frame)
