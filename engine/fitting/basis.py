"""P-spline curves of time, rotated so that the penalty is diagonal."""

from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Floats

# Rows: the four cubic B-splines that cover a knot interval. Columns: powers of the position within it.
_CUBIC = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6


def b_splines(times: Floats, start: float, end: float, size: int, slope: bool = False) -> Floats:
    """Cubic B-splines, or their derivatives, on the equally spaced knots of mgcv's `s(bs="ps", k=size)`."""
    margin = 0.001 * (end - start)
    spacing = (end - start + 2 * margin) / (size - 3)
    position = (times - start + margin) / spacing
    interval = np.clip(position.astype(int), 0, size - 4)
    within = (position - interval)[:, None]
    powers = np.arange(4)
    monomials = powers * within ** np.maximum(powers - 1, 0) / spacing if slope else within**powers
    values = np.zeros((len(times), size))
    np.put_along_axis(values, interval[:, None] + powers, monomials @ _CUBIC.T, axis=1)
    return values


@dataclass(frozen=True, eq=False)
class CurveBasis:
    """Columns [constant, line, bends...] that are orthogonal over the time points, each with a mean square of 1.

    The bends come smoothest first. A curve's penalty is the sum of `roughness` times its bends' squared
    coefficients, which equals the second-order difference penalty on its B-spline coefficients.
    There are never more columns than time points.
    """

    start: float
    end: float
    rotation: Floats  # B-splines by columns
    roughness: Floats

    @classmethod
    def over(cls, times: Floats, size: int) -> "CurveBasis":
        """`times` are the distinct time points, at least two. `size` is the number of B-splines, at least four."""
        start, end = float(times.min()), float(times.max())
        splines = b_splines(times, start, end, size)
        index = np.arange(size, dtype=float)
        straight = np.column_stack([np.ones(size), (index - (splines @ index).mean()) / (splines @ index).std()])
        # Summing twice undoes the differences, so these coefficients have an identity penalty.
        bends = np.maximum(index[:, None] - index[1:-1], 0)
        bends -= straight @ ((splines @ straight).T @ (splines @ bends)) / len(times)
        _, sizes, directions = np.linalg.svd(splines @ bends / np.sqrt(len(times)), full_matrices=False)
        rank = min(len(times) - 2, int((sizes > 1e-7 * sizes[0]).sum()))
        bends = bends @ directions[:rank].T / sizes[:rank]
        # A singular vector's sign is arbitrary. Fixing it gives a seed the same draws on every machine.
        bends *= np.where(np.exp(-index) @ bends < 0, -1, 1)
        return cls(start, end, np.column_stack([straight, bends]), (sizes[:1] / sizes[:rank]) ** 2)

    @property
    def width(self) -> int:
        return self.rotation.shape[1]

    def at(self, times: Floats, slope: bool = False) -> Floats:
        """Times by columns; with `slope`, their derivatives per unit of time."""
        return b_splines(times, self.start, self.end, len(self.rotation), slope) @ self.rotation
