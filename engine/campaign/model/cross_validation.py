"""The paper's five models (its Table 1), each with its error on periods that it was not fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from engine.campaign.model.design import Design, Specification, Term, carry_over_design, fitted_rows
from engine.campaign.model.families import Additive
from engine.campaign.model.regression import Regression, regress
from engine.common.arrays import Floats
from engine.common.parallel import side_by_side
from engine.fitting.chunks import cross_products
from engine.fitting.matrices import factorise, solve
from engine.work import Work

FOLDS = 10


@dataclass(frozen=True)
class Compared:
    description: str
    edf: float
    mse: float
    held_out_mse: float


def compare_models(own: Regression, specification: Specification, work: Work) -> list[Compared]:
    """All five are additive and use the same rows. Empty if too few periods follow one another to fit them."""
    series, paper = own.design.series, replace(specification, form="additive", carry_over="curve")
    rows = fitted_rows(series, paper)
    if rows.sum() < 0.5 * len(own.means) or rows.sum() <= 2 * own.edf:
        return []
    plain = [Term(name, "exposure", each.values[series.positions]) for name, each in series.exposures.items()]
    simple = regress(Design(series, Additive(), (Term("", "baseline", np.ones(len(series))), *plain), rows), work)

    def compared(way: tuple[str, Specification, bool]) -> Compared:
        description, variant, cycled = way
        is_own = cycled and variant == specification
        fitted = own if is_own else regress(carry_over_design(series, variant, rows, cycled), work)
        return _summary(description if series.calendar.has_weekdays else description.split(",")[0], fitted, work)

    ways = (
        ("Constant carry-over, differing by weekday", replace(paper, carry_over="constant"), True),
        ("Carry-over curve, the same on all weekdays", paper, False),
        ("Carry-over curve, differing by weekday", paper, True),
    )
    alone = _least_squares(simple, work), _summary("Exposures alone, Poisson", simple, work)
    return [*alone, *side_by_side(compared, ways)]


def _least_squares(simple: Regression, work: Work) -> Compared:
    matrix, counts = simple.matrix, simple.design.counts
    residuals = counts - matrix @ np.linalg.lstsq(matrix, counts)[0]
    held_out = _held_out_mse(simple, np.ones(len(counts)), work)
    return Compared("Exposures alone, least squares", matrix.shape[1], float(np.mean(residuals**2)), held_out)


def _summary(description: str, regression: Regression, work: Work) -> Compared:
    mse = float(np.mean((regression.design.counts - regression.means) ** 2))
    return Compared(description, regression.edf, mse, _held_out_mse(regression, 1 / regression.deviations, work))


def _held_out_mse(regression: Regression, root_weights: Floats, work: Work) -> float:
    """Cross-validation over blocks of periods, at the whole fit's smoothing and weights."""
    matrix, response = (
        np.multiply(regression.matrix, root_weights[:, None], order="C"),
        regression.design.counts * root_weights,
    )
    count = len(response)
    block = max(min(max(regression.design.series.calendar.per_week, 4), count // (2 * FOLDS)), 1)
    folds = np.arange(count) // block % FOLDS
    helds = [matrix[folds == fold] for fold in range(FOLDS)]
    parts = [cross_products(held, work) for held in helds]
    information, score = np.sum(parts, axis=0), response @ matrix
    # The faint ridge leaves a column that only the held-out periods inform at zero.
    penalty = regression.fit.solution.diagonal + 1e-9 * information.diagonal()
    errors = np.empty(count)
    for fold, (held, part) in enumerate(zip(helds, parts, strict=True)):
        out = folds == fold
        coefficients = solve(factorise(information - part, penalty), score - response[out] @ held)
        errors[out] = response[out] - held @ coefficients
    return float(np.mean((errors / root_weights) ** 2))
