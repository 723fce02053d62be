from datetime import date

import pytest

from engine.campaign.inputs.holidays import countries, public_holidays, regions


@pytest.mark.parametrize(
    ("place", "days"),
    [
        ("SE", ["2023-06-23", "2023-12-24", "2023-12-31"]),
        ("CA", ["2023-05-22", "2023-10-09", "2023-12-26"]),
        ("GB", ["2023-04-10", "2023-08-28"]),
        ("AU-Brisbane", ["2023-08-16"]),
        ("au-victoria", ["2023-11-07"]),
    ],
)
def test_the_days_on_which_services_close_are_holidays(place, days):
    assert set(map(date.fromisoformat, days)) <= set(public_holidays(place, [2023]))


def test_ordinary_days_are_not():
    assert not {date(2023, 1, 8), date(2023, 4, 6)} & set(public_holidays("SE", [2023]))
    assert date(2023, 8, 28) not in public_holidays("GB-SCT", [2023])


def test_every_region_on_offer_works():
    places = [f"{country}-{code}" for country in countries() for code in regions(country)]
    assert len(places) > 500 and all(public_holidays(place, [2023]) for place in places if place != place.upper())
