"""Whose impact is wanted: each exposure, each group that moves together, and all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.campaign.inputs.series import Series
from engine.campaign.model.design import Design
from engine.campaign.model.regression import independent_columns
from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.fitting.chunks import cross_products
from engine.text.phrases import listed, quoted
from engine.work import Work

_TOGETHER = 0.9  # the correlation from which exposures are hard to tell apart


@dataclass(frozen=True)
class Target:
    """`estimable` is false for an exposure that exactly repeats others. `together` marks a group that is alike."""

    names: tuple[str, ...]
    estimable: bool = True
    together: bool = False

    @property
    def label(self) -> str:
        if len(self.names) == 1:
            return self.names[0]
        return f"{listed(self.names, 20)} together" if self.together else "All exposures together"

    def versus(self, series: Series) -> float | None:
        """The value that it is compared with, if that is not zero or if zero is seldom seen."""
        own = series.exposures[self.names[0]]
        return own.origin if len(self.names) == 1 and (own.origin or own.is_always_on) else None


def find_targets(design: Design, work: Work) -> list[Target]:
    values = [each.values[design.series.positions][design.rows] for each in design.series.exposures.values()]
    return grouped_targets(design.series, values, _exact_repeats(design, work))


def grouped_targets(series: Series, values: Sequence[Floats], repeats: Iterable[set[str]]) -> list[Target]:
    """`values` has each exposure's fitted doses, and `repeats` the groups that only have a joint effect."""
    names, tangled = list(series.exposures), _merged(repeats)
    targets = [Target((name,), estimable=not any(name in group for group in tangled)) for name in names]
    if len(names) < 2:
        return targets
    alike = [{names[one], names[other]} for one, other in np.argwhere(np.triu(np.corrcoef(values), 1) > _TOGETHER)]
    groups = [tuple(name for name in names if name in group) for group in _merged([*tangled, *alike])]
    targets += [Target(group, together=True) for group in groups]
    if tuple(names) not in groups and not any(each.is_always_on for each in series.exposures.values()):
        targets.append(Target(tuple(names)))
    return targets


def _exact_repeats(design: Design, work: Work) -> list[set[str]]:
    """Groups of exposures that only have a joint effect. One that repeats anything else has none that can be found."""
    groups = []
    for column, earlier in independent_columns(design, cross_products(design.fitted_matrix(), work))[1].items():
        term, *sources = (design.terms[design.owners[each]] for each in (column, *earlier))
        others = dict.fromkeys(source.name for source in sources if not source.exposure)
        if term.exposure and others:
            raise InputError(
                "aliased_exposure",
                f'"{term.name}" moves exactly with {quoted(dict.fromkeys(source.name for source in sources))}, so its '
                "effect cannot be told apart. Remove one of them, or leave out the lag or cycle concerned.",
                "counts.exposures",
            )
        if len(group := {each.exposure for each in (term, *sources)}) > 1 and term.exposure:
            groups.append(group)
    return groups


def _merged(groups: Iterable[set[str]]) -> list[set[str]]:
    merged: list[set[str]] = []
    for group in groups:
        touching = [other for other in merged if other & group]
        merged = [*(other for other in merged if not other & group), group.union(*touching)]
    return merged
