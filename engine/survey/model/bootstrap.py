"""The Rao-Wu bootstrap. Without a design, the waves are the strata and each respondent is a cluster."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.common.problems import InputError
from engine.fitting.parallel import side_by_side
from engine.fitting.penalised import fit_penalised
from engine.survey.inputs.records import Records
from engine.survey.model.fitter import Fitted
from engine.survey.model.support import RUNAWAY_STEP

_MOST_FAILURES = 0.2


@dataclass(frozen=True, eq=False)
class Bootstrap:
    covariance: Floats
    replicates: int  # that could be fitted
    failed: int


class RaoWu:
    """Draws n - 1 of a stratum's n clusters, with replacement, and scales their weights by n / (n - 1)."""

    def __init__(self, records: Records) -> None:
        self.records = records
        design = records.sample.design
        stratum, self.copies = records.wave, records.respondents
        if records.sample.has_design:
            stratum, self.copies = design.cluster_stratum, design.cluster_copies
        order = np.flatnonzero(self.copies)
        order = order[stratum[order].argsort(kind="stable")]
        self.strata: list[Integers] = np.split(order, np.flatnonzero(np.diff(stratum[order])) + 1)

    def weights(self, random: np.random.Generator) -> Floats:
        """One replicate's weight for each record."""
        multiple = np.zeros(len(self.copies))
        for members in self.strata:
            copies = self.copies[members]
            size = round(copies.sum())
            if size == 1:  # A lone cluster is dropped or doubled, which gives it the variance of the "adjust" rule.
                multiple[members] = 2 * random.integers(2)
            elif size == len(members):
                multiple[members] = (
                    np.bincount(random.integers(size, size=size - 1), minlength=size) * size / (size - 1)
                )
            else:
                multiple[members] = random.multinomial(size - 1, copies / size) * size / (size - 1) / copies
        records, design = self.records, self.records.sample.design
        if not records.sample.has_design:
            return multiple * records.weight
        weights = design.total * (multiple if design.cluster is None else multiple[design.cluster])
        return records.scale * np.bincount(records.record_of_row, weights, len(records.event) + 1)[:-1]


def bootstrap(
    fitted: Fitted, replicates: int, seed: int, watch: Callable[[float, Callable[[], Bootstrap]], None]
) -> Bootstrap:
    """Refits at fixed smoothing. That shows sampling error alone, so the smoothing's own uncertainty is added."""
    model, fit, posterior = fitted.model, fitted.fit, fitted.fit.posterior
    resampler = RaoWu(model.records)
    # Carries a replicate's deviation from the REML penalty over to the penalty that is averaged over lambda.
    averaged = posterior.inverse @ (fit.solution.system.information + np.diag(fit.solution.diagonal))

    def deviation(replicate: int) -> Floats | None:
        weights = resampler.weights(np.random.default_rng([seed, replicate]))
        try:
            refit = fit_penalised(
                lambda coefficients: model.evaluate(coefficients, weights),
                model.penalty,
                fit.coefficients,
                log_lambda=fit.log_lambda,
                hold_smoothing=True,
            )
        except np.linalg.LinAlgError:
            return None
        settled = refit.converged and np.abs(refit.solution.step).max() < RUNAWAY_STEP
        return averaged @ (refit.coefficients - fit.coefficients) if settled else None

    squares, failed = np.zeros((model.size, model.size)), 0
    pending: list[Floats] = []  # Summed in batches, so memory does not grow with the replicates.

    def so_far() -> Bootstrap:
        if pending:
            squares[:] += np.array(pending).T @ np.array(pending)
            pending.clear()
        return Bootstrap(squares / max(done - failed, 1) + posterior.smoothing_covariance, done - failed, failed)

    for done, found in enumerate(side_by_side(deviation, range(replicates)), 1):
        if found is not None:
            pending.append(found)
        elif (failed := failed + 1) > _MOST_FAILURES * replicates:
            raise InputError(
                "bootstrap_failed",
                "More than a fifth of the bootstrap's replicates could not be fitted, because some group has very few "
                "events or clusters. Merge small groups, or set the bootstrap to 0.",
                "survey.bootstrap",
            )
        if len(pending) >= 256:
            so_far()
        watch(done / replicates, so_far)
    return so_far()
