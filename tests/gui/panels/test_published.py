import pandas as pd

from engine.recipe.survey import Published, Target
from tests.gui.user import wait_until
from tests.survey.published import by_sex


def test_a_published_table_to_a_target_by_clicks(user, tmp_path):
    states = pd.concat([by_sex(seed=seed, state=state) for seed, state in enumerate(["Iowa", "Ohio"])])
    states.round(2).to_csv(tmp_path / "table.csv", index=False)
    with user.answering([tmp_path / "table.csv"], "wizard"):
        user.click("Who is being left behind? Choose my data…")
    for _ in range(2):
        wait_until(lambda: user.control("Next").isEnabled(), 10)
        user.click("Next")
    user.wait()
    user.click("Run")
    user.wait()
    assert user.window.runner.problem.setting == "survey.published.only"

    user.choose("Rows to use: state", "Ohio")
    user.click("Target")
    user.choose("Target to reach", "At most")
    user.type("Target to reach: percentage", "6.1")
    user.type("Target to reach: date", "2030")
    user.wait()
    user.click("Run")
    results = user.results()
    assert results.analysis.survey.published == Published("percent", "se", "lower", "upper", only={"state": "Ohio"})
    assert results.analysis.survey.target == Target(0.061, 2030)
    assert results.report.table("target")["level"].tolist() == ["All", "Men", "Women"]

    user.choose("Rows to use: state", "Not picked")
    assert user.window.document.analysis.survey.published.only == {}


def test_a_table_keeps_no_hidden_setting_of_the_records(user, survey):
    user.choose("Numbers to adjust for: add", "age")
    user.choose("Each row is", "A published rate")
    settings = survey.analysis.survey
    assert (settings.published.unit, settings.numbers, settings.event) == ("rate", (), None)
