import threading

import numpy as np
import pytest

from engine.common.parallel import side_by_side
from engine.common.problems import Cancelled
from engine.common.stopping import stopped_by
from engine.fitting import matrices
from engine.fitting.aliasing import aliased_columns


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


@pytest.mark.parametrize("transposed", [False, True])
def test_a_division_and_a_gram_matrix_in_pieces_are_as_whole_ones(monkeypatch, transposed):
    monkeypatch.setattr(matrices, "_MOST_AT_ONCE", 16)
    monkeypatch.setattr(matrices, "_PRODUCTS_AT_ONCE", 500)
    columns = np.random.default_rng(0).normal(size=(40, 19))
    assert matrices.gram(columns) == pytest.approx(columns.T @ columns)
    factor = np.linalg.cholesky(columns.T @ columns)
    wanted = np.linalg.solve(factor.T if transposed else factor, columns.T)
    assert matrices.divided(factor, columns.T, transposed) == pytest.approx(wanted)


def test_aliasing_is_found_among_hundreds_of_columns():
    columns = np.random.default_rng(0).normal(size=(400, 300))
    columns[:, 128], columns[:, 290] = columns[:, 3], columns[:, 5] - columns[:, 200] + columns[:, 289]
    assert aliased_columns(columns.T @ columns) == {128: [3], 290: [5, 200, 289]}


def test_cancel_reaches_a_calculation_on_another_thread():
    stop, rounds = threading.Event(), []

    def calculate(_):
        for _ in range(1000):
            rounds.append(matrices.factorise(np.eye(2)))
            stop.set()

    with stopped_by(stop), pytest.raises(Cancelled):
        list(side_by_side(calculate, [1]))
    assert len(rounds) == 1
