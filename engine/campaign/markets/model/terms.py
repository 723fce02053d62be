"""The columns of whatever differs between markets. A term's rows are the open periods, each with every market."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.campaign.markets.inputs.panel import Activity, Panel
from engine.campaign.model.design import Part, Specification, Term
from engine.campaign.model.priors import Prior, absent, independent
from engine.campaign.model.responses import policy_shapes, response_terms
from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.recipe.counts import PolicyEffect

_BENDS = 3
_SLACK = 0.06  # of the shapes' spread: about what an effect of 0.3 loses to the nearest point of the grid
_CENTRING_ROUNDS = 10
_LEAST_WOBBLE = 0.02  # on the log scale


def local_terms(panel: Panel, specification: Specification) -> Iterator[Term]:
    """A policy with controls of its own is here only so that it does not pass for anything else."""
    for name in panel.found_from("contrast", "match"):
        activity = panel.exposures[name]
        if name in specification.varying:
            raise InputError(
                "varying_by_market",
                f'"{name}" differs between markets, so its effect cannot also be a curve over time. Hold it constant.',
                "counts.varying",
            )
        if activity.is_step or panel.bases[name] == "match":
            yield _policy_term(panel, name, "exposure", activity, specification.policies.get(name, "auto"))
        else:
            everywhere = replace(panel.total, exposures={name: activity.doses})
            yield from map(_loosened, response_terms(everywhere, specification, panel.total.observed, lingers=True))
            yield from _demand_terms(panel, name)
    for name, activity in panel.controls.items():
        if activity.is_step:
            yield _policy_term(panel, name, "control", activity, specification.policies.get(name, "auto"))
        else:
            values = activity.amounts[panel.total.positions]
            if spread := np.ptp(values[panel.observed]):
                yield plain_term(name, (values - np.median(values, axis=0)) / spread)


def _loosened(term: Term) -> Term:
    """One series' priors for a response, made fit to stand alone and to meet far more data.

    No carry-over model is there to find a long tail, so each length of memory is as likely as the next. And many
    markets can tell a shape that lies between two on the grid, so each may bend a little towards the others.
    """
    shapes = np.array([prior.root[:, 0] for prior in term.priors])
    shapes = (shapes - shapes.mean(axis=0)) / np.sqrt(len(shapes))
    # The principal components of the shapes, as they fall on the doses that ran.
    bends = _SLACK * shapes.T @ np.linalg.eigh(shapes @ (term.values.T @ term.values) @ shapes.T)[1][:, -_BENDS:]
    priors = [
        replace(prior, chance=prior.chance / (1 - prior.decay) ** 2, root=np.column_stack([prior.root, bends]))
        for prior in term.priors
    ]
    return replace(term, priors=priors)


def _demand_terms(panel: Panel, name: str) -> Iterator[Term]:
    """Search and other bought-as-needed media spend more on a market's busy days, which is no effect of theirs.

    The column is the log dose's wobble within each flight, beyond that of the other markets on air. If the counts
    follow it more closely than the response explains, the effect comes from the flights as wholes.
    """
    amounts = panel.exposures[name].amounts[panel.total.positions]
    on_air = (amounts > 0) & panel.observed
    if name not in panel.channels or not on_air.any():
        return
    starts = on_air & ~np.vstack([np.zeros_like(on_air[:1]), on_air[:-1]])
    flights = starts.T.cumsum().reshape(starts.T.shape).T[on_air]
    wobble, values = np.log(amounts[on_air]), np.zeros(amounts.shape)
    for groups in (flights, on_air.nonzero()[0]) * _CENTRING_ROUNDS:
        wobble -= (np.bincount(groups, wobble) / np.bincount(groups).clip(1))[groups]
    if wobble.std() > _LEAST_WOBBLE:
        values[on_air] = wobble
        priors = [absent(0.8, 1), *independent("present", 0.2, np.array([0.5]))]
        yield Term(f"Demand: {name}", "demand", values.reshape(-1, 1), exposure=name, priors=priors)


def plain_term(name: str, values: Floats) -> Term:
    return Term(name, "control", values.reshape(-1, 1), priors=independent("present", 1, np.ones(1)))


def _policy_term(panel: Panel, name: str, part: Part, activity: Activity, effect: PolicyEffect) -> Term:
    """Time in force is counted from each market's own start."""
    positions, length = panel.total.positions, len(activity.amounts)
    longest = int(activity.amounts.sum(axis=0).max())
    shapes: Floats
    priors: list[Prior]
    shapes, priors = policy_shapes(np.append(0.0, np.ones(longest)), effect)
    shapes = shapes[(np.arange(length)[:, None] - activity.starts + 1).clip(0, longest)][positions]

    def columns(values: Floats) -> Floats:
        return (values[positions, :, None] * shapes).reshape(-1, shapes.shape[2])

    exposure = name if part == "exposure" else ""
    return Term(
        name, part, columns(activity.amounts), None, exposure, lambda now, _: columns(now.values), priors=priors
    )
