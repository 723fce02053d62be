"""Checks that each column and event of a count recipe has one role."""

from collections.abc import Iterable

from msgspec.structs import replace

from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts
from engine.text.names import namesakes
from engine.text.phrases import quoted

_MOST_EXPOSURES = 20
_MOST_CONTROLS = 100


def checked_roles(dataset: Dataset, settings: Counts) -> Counts:
    """With `varying`, `policies`, `spend` and `what_if` naming each exposure as the list of exposures spells it."""
    for key, what in (("count", "the column of counts"), ("time", "the column of dates")):
        if not getattr(settings, key):
            raise InputError("not_chosen", f"Choose {what}.", f"counts.{key}")
    if not all(event.name.strip() for event in settings.events):
        raise InputError("unnamed_event", "Give each event a name.", "counts.events")
    if not settings.markets and (local := [event.name for event in settings.events if event.markets]):
        message = f"{quoted(local)} applies to some markets only. Choose the column of markets, or clear those markets."
        raise InputError("no_markets", message, "counts.markets")
    wanted = [*settings.exposures, *(event.name for event in settings.events if event.exposure)]
    adjusted = [*settings.controls, *(event.name for event in settings.events if not event.exposure)]
    for key, chosen, most in (("exposures", wanted, _MOST_EXPOSURES), ("controls", adjusted, _MOST_CONTROLS)):
        if len(chosen) > most:
            raise InputError("too_many", f"Choose at most {most} {key}, events included.", f"counts.{key}")
    for key, others in (
        ("exposures", [*wanted, *adjusted]),
        ("population", [settings.population or ""]),
        ("markets", [*wanted, *adjusted, settings.markets or ""]),
    ):
        if twice := _repeated(dataset, (settings.count, *others)):
            roles = "the count, the markets, the population, an activity, a control or an event"
            raise InputError("two_roles", f"{twice} can have only one role: {roles}.", f"counts.{key}")
    if twice := _repeated(dataset, (each for each in settings.spend.values() if isinstance(each, str))):
        message = f"{twice} is the spending of several activities, and would be counted twice. Give each its own."
        raise InputError("shared_spend", message, "counts.spend")

    def exposure(name: str, key: str) -> str:
        if len(found := namesakes(wanted, name)) != 1:
            message = f'"{key}" names "{name}", which is not among the campaign activities. Add it, or remove it.'
            raise InputError("not_an_exposure", message, f"counts.{key}")
        return found[0]

    return replace(
        settings,
        varying=tuple(dict.fromkeys(exposure(name, "varying") for name in settings.varying)),
        policies={
            (namesakes([*wanted, *adjusted], name) or [name])[0]: each for name, each in settings.policies.items()
        },
        spend={exposure(name, "spend"): amount for name, amount in settings.spend.items()},
        what_if={exposure(name, "what_if"): scale for name, scale in settings.what_if.items()},
    )


def _repeated(dataset: Dataset, names: Iterable[str]) -> str:
    """The columns that are named more than once, in whatever spelling."""
    columns = [dataset.spelling(name) or name for name in names]
    return quoted(dict.fromkeys(column for column in columns if columns.count(column) > 1))
