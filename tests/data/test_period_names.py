import numpy as np
import pandas as pd
import pytest

from engine.recipe.analysis import Analysis
from engine.recipe.data import Data, DataFile
from engine.recipe.survey import Factor, Survey
from engine.running.run import run
from engine.work import Work

MIDDLES = np.array([2014, 2016, 2018.6])


def scope(folder, cycles):
    random = np.random.default_rng(0)
    wave = random.integers(0, 3, 900)
    columns = {"cycle": np.array(cycles)[wave], "middle": MIDDLES[wave], "smoker": random.choice(["Yes", "No"], 900)}
    pd.DataFrame(columns | {"sex": random.choice(["F", "M"], 900)}).to_csv(folder / "survey.csv", index=False)
    survey = Survey("smoker", "Yes", "middle", {"sex": Factor()}, varying=())
    return run(Analysis(data=Data((DataFile(str(folder / "survey.csv")),)), survey=survey), Work()).report.scope


def test_a_fraction_of_a_year_is_called_by_the_span_beside_it(tmp_path):
    assert "2013-2014 to 2017-2020" in scope(tmp_path, ["2013-2014", "2015-2016", "2017-2020"])


@pytest.mark.parametrize(
    "cycles", [["1953-1954", "1955-1956", "1957-1960"], ["2013-2016", "2013-2016", "2017-2020"], ["A", "B", "C"]]
)
def test_another_column_does_not_name_the_times(tmp_path, cycles):
    assert "2014 to 2018.6" in scope(tmp_path, cycles)
