import numpy as np
import pandas as pd
import pytest

from engine.campaign import analysis as one_series
from engine.campaign.markets.analysis import analyse
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts, Event
from engine.work import Work
from tests.campaign.markets.hands import advertising, codes, report_of, row


def total(report):
    return report.table("joint_impact").rows()[-1]


@pytest.mark.parametrize("everywhere", [(), ("tv",), ("tv", "digital")])
def test_the_markets_add_up_to_the_total_which_is_near_the_truth(everywhere):
    truth = advertising(everywhere=everywhere)
    report = report_of(truth)
    for name in truth.settings.exposures:
        parts = report.table("impact_by_market").where(exposure=name)["extra"]
        assert parts.sum() == pytest.approx(row(report, "impact", exposure=name)["extra"], rel=1e-6)
    assert report.table("markets")["extra"][:-1].sum() == pytest.approx(total(report)["extra"], rel=1e-6)
    assert total(report)["extra"] == pytest.approx(sum(truth.extra.values()), rel=0.25)
    assert ("same_everywhere" in codes(report)) == bool(everywhere)


def test_a_surge_that_all_markets_share_is_not_credited():
    truth = advertising(lift=0)
    report = report_of(truth)
    assert total(report)["lower"] < 0 < total(report)["upper"]
    assert any("M5 had none of it" in each and "is not credited" in each for each in report.findings)
    assert row(report, "impact_by_market", market="M5", exposure="tv_grp")["extra"] == 0


def test_what_ran_everywhere_gets_the_answer_of_the_summed_series():
    truth = advertising(everywhere=("tv", "digital"))
    summed = truth.frame.groupby("date").agg({"calls": "sum", "tv_grp": "mean", "impressions": "sum"}).reset_index()
    settings = Counts("calls", "date", truth.settings.exposures, bootstrap=0)
    alone = one_series.analyse(Dataset.from_frame(summed), settings, 0.95, Work())
    assert report_of(truth).table("impact")["extra"] == pytest.approx(alone.table("impact")["extra"], rel=1e-3)


def test_the_order_of_rows_and_markets_changes_nothing():
    """A lag that crossed from one market to the next would."""
    truth = advertising()
    truth.frame.loc[(truth.frame.market == "M2") & (truth.frame.date > "2024-06-10"), "tv_grp"] = 900
    shuffled = truth.frame.sample(frac=1, random_state=0).replace({"market": {"M2": "Z"}})
    assert total(report_of(truth, shuffled))["extra"] == pytest.approx(total(report_of(truth))["extra"], rel=1e-6)


def test_zeros_before_a_market_joined_are_the_same_as_no_rows():
    truth = advertising()
    early = (truth.frame.market == "M1") & (truth.frame.date < "2023-06-01")
    zeros, absent = (
        report_of(truth, each) for each in (truth.frame.assign(calls=truth.frame.calls * ~early), truth.frame[~early])
    )
    assert total(zeros)["extra"] == pytest.approx(total(absent)["extra"], rel=0.01)
    assert "zero_runs" in codes(zeros)
    assert list(zeros.table("rows")["rows"][-2:]) == [(~early).sum()] * 2


def test_a_market_that_is_blank_throughout_the_plan_is_a_control():
    truth = advertising()
    frame = truth.frame.assign(cost=100 * truth.frame.tv_grp)
    frame.loc[frame.market == "M5", ["tv_grp", "impressions", "cost"]] = np.nan
    assert total(report_of(truth, frame, spend={"tv_grp": "cost"})) == pytest.approx(
        total(report_of(truth)), nan_ok=True
    )


def test_spending_counts_only_where_the_calls_do():
    truth = advertising(ragged=True)
    frame = truth.frame.assign(cost=100 * truth.frame.tv_grp)
    report = report_of(truth, frame, spend={"tv_grp": "cost", "impressions": 50_000})
    spent, found = (
        frame.dropna().groupby("market").cost.sum(),
        report.table("impact_by_market").where(exposure="tv_grp"),
    )
    assert dict(zip(found["market"], found["spend"], strict=True)) == pytest.approx(spent.to_dict())
    cost = row(report, "cost", exposure="tv_grp")
    assert (cost["spend"], cost["cost"]) == pytest.approx((spent.sum(), spent.sum() / cost["extra"]))
    counted = frame.dropna().impressions.sum() / frame.impressions.sum()
    assert row(report, "cost", exposure="impressions")["spend"] == pytest.approx(50_000 * counted)


def test_a_volume_is_known_by_its_amounts_when_its_name_does_not_tell():
    truth = advertising(sizes=(2000, 600, 200, 80, 300))
    unnamed = report_of(truth, truth.frame.rename(columns={"tv_grp": "a", "impressions": "b"}), exposures=("a", "b"))
    assert unnamed.table("impact")["extra"] == pytest.approx(report_of(truth).table("impact")["extra"])
    assert "dose_scale" in codes(unnamed)


@pytest.mark.parametrize("missing", [0, np.nan])
def test_a_market_with_next_to_no_counts_does_not_spoil_the_others(missing):
    truth = advertising()
    faint = truth.frame.market == "M3"
    frame = truth.frame.assign(calls=truth.frame.calls.mask(faint, np.where(truth.frame.index == 33, 1, missing)))
    assert total(report_of(truth, frame))["extra"] == pytest.approx(
        total(report_of(truth, frame[~faint]))["extra"], rel=0.04
    )


def test_one_wild_count_barely_moves_the_answer():
    truth = advertising()
    wild = truth.frame.copy()
    wild.loc[wild[wild.market == "M3"].tv_grp.idxmax(), "calls"] = 20_000
    report = report_of(truth, wild)
    assert total(report)["extra"] == pytest.approx(total(report_of(truth))["extra"], rel=0.05)
    assert any(note.code == "wild_periods" and "M3" in note.message for note in report.notes)


def moved_by_an_offer(seed):
    """How far an offer in one market moves the total: if it is entered, and if it is not."""
    truth = advertising(seed)
    frame = truth.frame.copy()
    peak = frame.date[frame[frame.market == "M0"].tv_grp.idxmax()]
    during = (frame.market == "M0") & frame.date.between(peak, peak + pd.Timedelta(weeks=2))
    frame.loc[during, "calls"] = (1.5 * frame.calls[during]).round()
    offer = Event("patches", str(peak.date()), str((peak + pd.Timedelta(weeks=2)).date()), markets=("m0",))

    def moved(**settings):
        return total(report_of(truth, frame, **settings))["extra"] - total(report_of(truth, **settings))["extra"]

    return moved(events=(offer,)), moved()


def test_an_offer_in_one_market_is_adjusted_for_there():
    entered, ignored = np.abs([moved_by_an_offer(seed) for seed in range(1, 5)]).sum(axis=0)
    assert entered < ignored / 2  # Advertising does bring more in weeks that are busier.


def test_channels_that_always_ran_together_have_only_a_joint_effect():
    truth = advertising()
    report = report_of(truth, truth.frame.assign(radio_grp=2 * truth.frame.tv_grp), exposures=("tv_grp", "radio_grp"))
    assert np.isnan(report.table("impact")["extra"]).all()
    assert total(report)["lower"] < truth.tv < total(report)["upper"]


def test_days_on_which_all_markets_are_shut_need_no_setting():
    truth = advertising(weeks=26, daily=True)
    shut = truth.frame.assign(calls=truth.frame.calls * (truth.frame.date.dt.day_of_week < 6))
    closed = report_of(truth, closed_weekdays=("Sun",))
    assert total(report_of(truth, shut))["extra"] == pytest.approx(total(closed)["extra"], rel=0.01)


def test_a_new_cost_or_confidence_level_refits_nothing(monkeypatch):
    truth, work = advertising(), Work()
    dataset = Dataset.from_frame(truth.frame)
    analyse(dataset, truth.settings, 0.95, work)
    monkeypatch.setattr("engine.campaign.markets.estimates.estimation.fit_contrast", None)
    priced = Counts("calls", "date", truth.settings.exposures, markets="market", spend={"tv_grp": 1000.0})
    assert row(analyse(dataset, priced, 0.8, work), "cost", exposure="tv_grp")["spend"] == pytest.approx(1000)


FAULTS = {
    "one_market": (lambda frame: frame[frame.market == "M0"], {}, 'only one market, "M0"'),
    "empty_market": (lambda frame: frame.assign(calls=frame.calls * (frame.market != "M3")), {}, '"M3"'),
    "doubled_dates": (
        lambda frame: pd.concat([frame, frame.iloc[[8]]]),
        {},
        '"M2" has more than one row for 2023-01-09',
    ),
    "bad_values": (lambda frame: frame.assign(calls=frame.calls.mask(frame.index == 9, -1)), {}, "row 11"),
    "constant_exposure": (lambda frame: frame.assign(tv_grp=5.0 * (frame.market == "M0")), {}, "never changes"),
    "missing_level": (lambda frame: frame, {"events": (Event("fair", "2023-05-01", markets=("M9",)),)}, '"M9"'),
    "varying_by_market": (lambda frame: frame, {"varying": ("tv_grp",)}, "Hold it constant"),
    "blank_market": (
        lambda frame: frame.assign(people=np.where(frame.market == "M1", np.nan, 9)),
        {"population": "people"},
        '"M1"',
    ),
    "no_markets": (
        lambda frame: frame,
        {"markets": None, "events": (Event("fair", "2023-05-01", markets=("M1",)),)},
        "some markets only",
    ),
    "two_roles": (lambda frame: frame, {"markets": "calls"}, '"calls"'),
    "too_short": (lambda frame: frame[(frame.market == "M0") | (frame.index < 6)], {}, "too few of the same weeks"),
    "lone_dates": (
        lambda frame: frame.assign(date=frame.date + pd.to_timedelta(6 * (frame.market == "M4"), "D")),
        {},
        '"M4"',
    ),
}


@pytest.mark.parametrize("code", FAULTS)
def test_bad_input_gets_a_plain_sentence(code):
    (spoil, settings, words), truth = FAULTS[code], advertising()
    with pytest.raises(InputError, match=words) as raised:
        report_of(truth, spoil(truth.frame), **settings)
    assert raised.value.note.code == code
