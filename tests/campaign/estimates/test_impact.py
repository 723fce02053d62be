import numpy as np
import pytest

from engine.examples import quitline
from engine.examples.quitline import overdispersed
from engine.recipe.counts import Span
from tests.campaign.simulated import codes, hourly_with_extra_zeros, report_of, row, steady
from tests.validation import count_truths as truths


def test_the_tables_agree_with_one_another():
    frame = quitline.simulate()
    halves = (Span("2000-08-06", "2000-12-31", "First"), Span("2001", name="Second"))
    spend = {"tarps_quit": "spend_quit", "tarps_nrt": 1e6}
    report = report_of(frame, exposures=("tarps_quit", "tarps_nrt"), spend=spend, periods=halves)
    impact, cost = row(report, "impact", exposure="tarps_quit"), row(report, "cost", exposure="tarps_quit")
    assert impact["share"] == pytest.approx(impact["extra"] / frame.calls.sum())
    assert impact["per_100"] == pytest.approx(100 * impact["extra"] / frame.tarps_quit.sum())
    assert cost["cost_lower"] == pytest.approx(frame.spend_quit.sum() / impact["upper"])
    assert row(report, "cost", exposure="tarps_nrt")["spend"] == pytest.approx(1e6)
    periods = report.table("impact_by_period").where(exposure="tarps_quit")
    assert periods["extra"][:2].sum() == pytest.approx(impact["extra"]) == periods["extra"][2:].sum()
    assert report.table("with_and_without").where(exposure="tarps_quit")["extra"].sum() == pytest.approx(
        impact["extra"]
    )
    # The multiplicative models have a little weight, and in those two effects do not quite add up.
    assert row(report, "joint_impact")["extra"] == pytest.approx(report.table("impact")["extra"].sum(), rel=0.01)
    difference = row(report, "exposure_comparison", measure="In total")["difference"]
    each = 1000 / cost["cost"], 1000 / row(report, "cost", exposure="tarps_nrt")["cost"]
    assert difference == pytest.approx(np.subtract(*each))
    fitted = report.table("fitted")
    assert (fitted["carried"] + fitted["background"] + fitted["advertising"])[1:] == pytest.approx(fitted["fitted"][1:])
    joint = row(report, "joint_impact")
    assert report.findings[0].startswith(f"The campaign brought about {round(joint['extra'], -3):,.0f} extra calls")
    assert f"TARPs quit brought about {round(impact['extra'], -3):,.0f} extra" in report.findings[2]
    assert report.key_tables[0] == "impact"
    for layer in (layer for figure in report.figures for layer in figure.layers):
        assert {layer.x, layer.y, *(layer.limits or ())} <= set(report.table(layer.table).values)


def test_advertising_planned_beyond_the_last_count_is_not_charged_for():
    frame = steady().assign(cost=lambda d: 10 * d.points)
    planned = report_of(frame.assign(calls=frame.calls.mask(frame.index >= 300)), spend={"points": "cost"})
    assert row(planned, "cost")["spend"] == pytest.approx(frame.cost[:300].sum())
    impact, unplanned = row(planned, "impact"), row(report_of(frame[:300]), "impact")
    assert impact["per_100"] == pytest.approx(100 * impact["extra"] / frame.points[:300].sum())
    # A longer calendar changes the rivals that are tried, which moves the estimate by a little of its interval.
    assert abs(impact["extra"] - unplanned["extra"]) < 0.1 * (unplanned["upper"] - unplanned["lower"])


def test_no_exposure_is_invented_outside_the_media_plan():
    frame = steady()
    planned = (frame.index >= 35) & (frame.index < 285)  # It starts and ends within a burst.
    blank = row(report_of(frame.assign(points=frame.points.where(planned))), "impact")
    cut = row(report_of(frame[planned]), "impact")
    for column in ("extra", "share", "per_100"):
        assert blank[column] == pytest.approx(cut[column], rel=0.02)


def test_the_units_of_an_exposure_do_not_matter():
    frame = steady()
    ones, millions = report_of(frame), report_of(frame.assign(points=frame.points * 1e6))
    for column in ("extra", "lower", "upper"):
        assert row(millions, "impact")[column] == pytest.approx(row(ones, "impact")[column], rel=1e-3)


def test_an_unclear_effect_is_not_called_none_and_its_cost_has_no_upper_limit():
    frame = steady().assign(
        points=lambda d: np.roll(d.points, 12), calls=overdispersed(np.random.default_rng(6), np.full(364, 90), 3)
    )
    report = report_of(frame, spend={"points": 1000.0})
    assert report.findings[0].startswith("The data cannot tell") and "no upper limit" in report.findings[1]
    assert np.isnan(row(report, "cost")["cost_upper"])


@pytest.mark.parametrize("form", ["additive", "multiplicative"])
def test_exposures_that_always_ran_together_have_only_a_joint_impact(form):
    frame = steady()
    report = report_of(frame.assign(radio=2 * frame.points), exposures=("points", "radio"), form=form, bootstrap=100)
    assert np.isnan(report.table("impact")["extra"]).all() and "exposures_together" in codes(report)
    alone = row(report_of(frame, form=form), "impact")  # Two channels have more shapes to average over than one.
    assert row(report, "joint_impact")["extra"] == pytest.approx(
        alone["extra"], abs=0.1 * (alone["upper"] - alone["lower"])
    )


def test_one_wild_day_barely_moves_the_headline_and_is_given_apart():
    frame = steady(level=30)
    clean = row(report_of(frame, exclude=("2021-02-10",)), "impact")
    frame.loc[frame.date == "2021-02-10", "calls"] = 4000
    report = report_of(frame)
    impact = row(report, "impact")
    assert impact["extra"] == pytest.approx(clean["extra"], abs=0.2 * (clean["upper"] - clean["lower"]))
    assert impact["with_wild"] - impact["without_wild"] == pytest.approx(4000, rel=0.06)
    assert "than expected in 2021-02-10" in " ".join(report.findings)
    assert row(report, "flagged", kind="wild")["start"] == "2021-02-10"


def test_the_most_influential_period_is_flagged_first():
    frame = steady().drop(index=[5, 6])
    frame.loc[[20, 21, 200, 300], "calls"] = [0, 0, 400, 3000]
    flagged = report_of(frame).table("flagged")
    assert flagged["kind"].tolist() == ["wild", "wild", "zeros", "gap"] and flagged["observed"][0] == 3000


def test_wear_out_is_found_and_drawn():
    frame, true = steady(), np.linspace(1, 0.1, 364)
    frame["calls"] = overdispersed(np.random.default_rng(1), 100 + true * frame.points, 3)
    assert row(report_of(frame), "wear_out")["p_value"] < 0.01
    report = report_of(frame, varying=("points",))
    curve = report.table("exposure_curves")
    assert row(report, "wear_out")["p_value"] < 0.01
    assert (curve["band_lower"] < true[-len(curve) :]).all() and (true[-len(curve) :] < curve["band_upper"]).all()
    assert row(report, "impact")["lower"] < true @ frame.points < row(report, "impact")["upper"]


def test_auto_picks_a_sound_form_and_says_why():
    random = np.random.default_rng(1)
    spread = steady().assign(calls=overdispersed(random, np.full(364, 2.0), 3))
    for frame, form in (
        (steady(), "additive"),
        (truths.sparse(random).frame, "multiplicative"),
        (spread, "multiplicative"),
    ):
        report = report_of(frame)
        assert row(report, "fit")["form"] == form and form in report.notes[0].message


def test_auto_multiplies_when_the_effect_is_larger_on_busy_days():
    frame = steady()
    without = np.where(frame.date.dt.day_of_week > 4, 300, 1000)
    means = without * np.exp(0.006 * frame.points)
    frame["calls"] = overdispersed(np.random.default_rng(1), means, 3)
    report, true = report_of(frame), (means - without).sum()
    assert row(report, "fit")["form"] == "multiplicative" and "predicts clearly better" in report.notes[0].message
    assert row(report, "impact")["extra"] == pytest.approx(true, rel=0.04)


def test_the_zero_inflated_form_is_chosen_and_recovers_the_truth():
    report = report_of(hourly_with_extra_zeros(4, wave=0.4), carry_over="constant")
    assert row(report, "fit")["form"] == "zero_inflated"
    assert row(report, "fit")["extra_zeros"] == pytest.approx(0.3, abs=0.03)
    for term, true in (("points", 0.1), ("Carry-over", 0.2)):
        effect = row(report, "effects", term=term)
        assert abs(effect["estimate"] - true) < 3 * effect["se"] < 0.5 * true
    assert np.ptp(report.table("baseline")["estimate"]) == pytest.approx(0.8, abs=0.15)


def test_an_outage_is_flagged_and_left_in():
    frame = steady()
    frame.loc[10:11, "calls"] = 0
    report = report_of(frame)
    assert (row(report, "flagged", kind="zeros")["start"], row(report, "fit")["rows_used"]) == ("2021-01-14", 363)


def test_a_runaway_carry_over_is_reported_and_carries_no_weight():
    frame = steady(days=120)
    frame["calls"] = np.random.default_rng(0).poisson(20 * 1.06 ** np.arange(120) + 0.5 * frame.points)
    report = report_of(frame, form="additive")
    assert "runaway_carry_over" in codes(report)
    assert row(report, "impact_by_model", model="Carry-over model")["weight"] == 0
    assert np.isfinite([row(report, "impact")[each] for each in ("lower", "upper")]).all()


def test_a_short_series_is_reported():
    assert "short_series" in codes(report_of(steady()[14:56]))


def test_a_series_without_exposures_is_still_modelled():
    report = report_of(steady(), exposures=())
    assert len(report.table("impact")) == 0 and "No campaign" in report.findings[0]
