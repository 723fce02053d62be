import json

import numpy as np
import pytest

from tests.regression.analyses import NAMES, STORED, results_of


@pytest.mark.parametrize("name", NAMES)
def test_every_cell_and_sentence_is_as_stored(name, tmp_path):
    stored, found = json.loads((STORED / f"{name}.json").read_text()), results_of(name, tmp_path)
    assert list(found) == list(stored)
    for key, cells in stored.items():
        if not any(isinstance(cell, float) for cell in cells):
            assert found[key] == cells, key
            continue
        # The bootstraps run in single precision, whose rounding differs between processors.
        wanted, got = np.array(cells, float), np.array(found[key], float)
        np.testing.assert_allclose(got, wanted, rtol=2e-4, atol=1e-5 * np.nanmax(abs(wanted)) + 1e-12, err_msg=key)
