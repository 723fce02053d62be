import pytest
from PySide6.QtCore import QSettings

from tests.gui.small_analyses import COUNTS, SURVEY, analysis_of, calls_file, survey_file
from tests.gui.user import User


@pytest.fixture(scope="session", autouse=True)
def _qt_settings(tmp_path_factory):
    """Qt's file dialogs remember their history in the user's settings."""
    folder = str(tmp_path_factory.mktemp("qt"))
    for kind in (QSettings.Format.NativeFormat, QSettings.Format.IniFormat):
        QSettings.setPath(kind, QSettings.Scope.UserScope, folder)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTLINE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def new_user(qapp, home):
    """Opens a window each time that it is called."""
    from gui.menus import Menus
    from gui.window import MainWindow

    windows = []

    def open_window():
        windows.append(MainWindow())
        Menus(windows[-1])
        windows[-1].resize(1366, 700)
        windows[-1].show()
        windows[-1].activateWindow()
        return User(windows[-1])

    yield open_window
    for window in windows:
        window.worker.cancel()
        window.document.mark_saved(home)
        window.close()
        window.deleteLater()


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def open_analysis(user, tmp_path):
    from engine.recipe.storage import save_analysis

    def save_and_open(analysis):
        save_analysis(analysis, tmp_path / "study.driftline")
        user.window.open_paths([tmp_path / "study.driftline"])
        user.wait()
        return user.window.document

    return save_and_open


@pytest.fixture
def survey(open_analysis, tmp_path):
    """The document of an open survey analysis, with its results."""
    return open_analysis(analysis_of(survey_file(tmp_path), survey=SURVEY))


@pytest.fixture
def campaign(open_analysis, tmp_path):
    return open_analysis(analysis_of(calls_file(tmp_path), counts=COUNTS))
