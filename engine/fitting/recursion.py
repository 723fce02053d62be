"""The first-order recursion behind echoes, adstock and whitening, run by LAPACK rather than a Python loop."""

import numpy as np
from scipy.linalg import lapack

from engine.common.arrays import Floats


def carried(carry: Floats | float, inputs: Floats) -> Floats:
    """out[t] = carry[t] * out[t - 1] + inputs[t], from nothing. `inputs` may have several columns."""
    band = np.ones((2, len(inputs)))
    band[1, :-1] = -np.broadcast_to(carry, len(inputs))[1:]
    return lapack.dtbtrs(band, inputs, uplo="L", diag="U")[0] if inputs.size else inputs
