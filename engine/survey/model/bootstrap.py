"""Refits the survey model to bootstrap replicates, at fixed smoothing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine.common.arrays import Floats
from engine.common.parallel import side_by_side
from engine.fitting.bootstrap import Bootstrap
from engine.fitting.matrices import product
from engine.fitting.penalised import fit_penalised
from engine.recipe.survey import Survey
from engine.survey.model.fitter import Fitter, LogisticFit
from engine.survey.model.support import RUNAWAY_STEP


def bootstrap(fitted: LogisticFit, fitter: Fitter, settings: Survey, watch: Callable[[Bootstrap], None]) -> Bootstrap:
    model, fit, replicator = fitted.model, fitted.fit, fitter.variance.replicator()
    # Carries a replicate's shift from the REML penalty over to the penalty that is averaged over lambda.
    averaged = product(fit.posterior.inverse, fit.solution.system.information + np.diag(fit.solution.diagonal))
    found, failed = Bootstrap(fit), np.full(model.size, np.nan)

    def shift(replicate: int) -> Floats:
        evaluate = partial(model.evaluate, weight=replicator(np.random.default_rng([settings.seed, replicate])))
        try:
            refit = fit_penalised(
                evaluate, model.penalty, fit.coefficients, log_lambda=fit.log_lambda, hold_smoothing=True
            )
        except np.linalg.LinAlgError:
            return failed
        settled = refit.converged and np.abs(refit.solution.step).max() < RUNAWAY_STEP
        return averaged @ (refit.coefficients - fit.coefficients) if settled else failed

    for each in side_by_side(shift, range(settings.bootstrap)):
        found.add(each[None])
        watch(found)
    return found
