from engine.campaign.inputs.proposal import propose_counts
from engine.data.summary import ColumnSummary
from engine.recipe.base import TimeParts
from engine.recipe.counts import Counts


def numbers(*names):
    return [ColumnSummary(name, "number", distinct=40, minimum=0, whole=True) for name in names]


def test_calls_rating_points_and_spend_are_recognised():
    columns = [ColumnSummary("Day", "date"), *numbers("hour", "TV GRP", "TV spots", "Total calls", "TV spend")]
    assert propose_counts(columns) == Counts("Total calls", "Day", ("TV GRP",), spend={"TV GRP": "TV spend"})


def test_each_channel_gets_its_own_spend():
    proposed = propose_counts(numbers("Calls", "TV GRPs", "Radio GRPs", "Radio spend", "TV spend", "Total spend"))
    assert proposed.spend == {"TV GRPs": "TV spend", "Radio GRPs": "Radio spend"}


def test_a_year_and_a_month_make_the_time():
    proposed = propose_counts(numbers("year", "month_index", "month", "heart_attacks", "smoking_ban"))
    assert proposed == Counts("heart_attacks", TimeParts("year", "month"), ("smoking_ban",))


def test_nothing_is_made_up():
    assert propose_counts([ColumnSummary("name", "text")]) == Counts()


def test_a_column_that_tells_apart_the_rows_of_a_date_is_proposed_as_the_markets():
    day = ColumnSummary("Day", "date", distinct=100, rows=4000)
    area = ColumnSummary("geo", "number", distinct=40, rows=4000, whole=True, minimum=1.0, maximum=40.0)
    calls = ColumnSummary("total", "number", distinct=300, rows=4000, whole=True, minimum=0.0, maximum=900.0)
    assert propose_counts([area, day, calls]) == Counts("total", "Day", markets="geo")
