import pytest

from gui.document import Document
from gui.theme import apply_theme
from gui.views.results_view import ResultsView
from gui.worker import Worker
from tests.export.sample_results import results
from tests.gui.user import block_in_view


@pytest.fixture
def worker(qapp):
    worker = Worker()
    yield worker
    worker.shut_down()
    qapp.clipboard().clear()  # The offscreen platform would otherwise free it after Python has gone.


@pytest.fixture
def document(qapp):
    return Document()


@pytest.fixture
def view(qtbot, document, worker):
    apply_theme("light")  # Its type sizes decide what fits.
    view = ResultsView(document, worker)
    qtbot.addWidget(view)
    view.resize(990, 600)
    view.show()
    view.show_results(results())
    return view


@pytest.fixture
def go_to(view):
    return lambda key: block_in_view(view, key)
