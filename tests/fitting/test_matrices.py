import threading

import numpy as np
import pytest

from engine.common.parallel import side_by_side
from engine.common.problems import Cancelled
from engine.common.stopping import stopped_by
from engine.fitting import matrices


def test_an_inverse_by_halves_is_the_inverse(monkeypatch):
    monkeypatch.setattr(matrices, "_MOST_AT_ONCE", 4)
    columns = np.random.default_rng(0).normal(size=(40, 19))
    matrix = columns.T @ columns
    assert matrices.invert(matrices.factorise(matrix, 0.5)) == pytest.approx(np.linalg.inv(matrix + np.eye(19) / 2))


def test_a_factor_and_a_product_in_pieces_are_as_whole_ones(monkeypatch):
    monkeypatch.setattr(matrices, "_MOST_AT_ONCE", 8)
    monkeypatch.setattr(matrices, "_PRODUCTS_AT_ONCE", 2000)
    columns = np.random.default_rng(0).normal(size=(40, 19))
    matrix = matrices.product(columns.T, np.eye(40), columns)
    assert matrix == pytest.approx(columns.T @ columns)
    assert matrices.factorise(matrix) == pytest.approx(np.linalg.cholesky(matrix))
    with pytest.raises(np.linalg.LinAlgError):
        matrices.factorise(matrix, np.append(np.zeros(18), -1e3))


def test_cancel_reaches_a_calculation_on_another_thread():
    stop, rounds = threading.Event(), []

    def calculate(_):
        for _ in range(1000):
            rounds.append(matrices.factorise(np.eye(2)))
            stop.set()

    with stopped_by(stop), pytest.raises(Cancelled):
        list(side_by_side(calculate, [1]))
    assert len(rounds) == 1
