"""The answer of a repeated analysis: its parts in order, and a sentence on how they compare."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, ndtri

from engine.fitting.bands import two_sided_p
from engine.recipe.analysis import Analysis
from engine.results.figures import Figure
from engine.results.intervals import Interval
from engine.results.names import Names, capitalised
from engine.results.report import KeyNumber
from engine.results.tables import Column, Table
from engine.text.phrases import confidence_label, fullest_headline


def parts_noun(analysis: Analysis) -> str:
    """In the plural, such as "regions"."""
    by = analysis.repeat.by
    if not by or analysis.repeat.outcomes:
        return "analyses" if by else "outcomes"
    return regions_noun(analysis)


def regions_noun(analysis: Analysis) -> str:
    noun = Names(analysis.words).within(analysis.repeat.by or "region")
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("ss", "us", "x", "ch", "sh")) else "" if noun.endswith("s") else "s")


def ranked(comparison: Table, figure: Figure) -> tuple[Table, Figure]:
    """The rows that the model's figure draws, from the highest estimate down, and the figure redrawn from them."""
    layer = figure.layers[0]
    rows = comparison.where(**layer.where)
    panels = rows[figure.panels].tolist() if figure.panels else [None] * len(rows)
    order = np.lexsort((-rows[layer.x], np.array([panels.index(panel) for panel in panels])))
    wanted = (layer.y, figure.panels, layer.x, *(layer.limits or ()))
    columns = tuple(replace(rows.column(name), detail=False) for name in wanted if name)
    values = {column.name: rows[column.name][order] for column in columns}
    table = Table("ranking", "All in order", "answers", columns, values)
    caption = f"{figure.caption} Counts of clear results allow for the number of rows, and the intervals do not."
    return table, replace(figure, caption=caption.strip(), layers=(replace(layer, table=table.name, where={}),))


def by_panel(table: Table, figure: Figure) -> list[Table]:
    if not (figure.panels and len(table)):
        return [table]
    return [table.where(**{figure.panels: panel}) for panel in dict.fromkeys(table[figure.panels])]


@dataclass(frozen=True)
class Ranking:
    """`estimates` are of the column `change`, as shown, by name and from the highest. `activity` is a campaign's."""

    analysis: Analysis
    estimates: Mapping[str, Interval]
    activity: str
    change: Column
    parts: int  # Those that are not comparable too.

    @classmethod
    def of(
        cls, analysis: Analysis, table: Table, figure: Figure, comparable: Mapping[str, str], parts: int
    ) -> "Ranking":
        """Of one panel's rows. `comparable` has the display names of the parts that may be ranked."""
        layer, activity = figure.layers[0], table[figure.panels][0] if figure.panels and len(table) else ""
        change = table.column(layer.x)
        scale = 100 if change.kind in ("percent", "points") else 1
        found = {
            comparable[row[layer.y]]: Interval(row[layer.x], *(row[end] for end in layer.limits or ())).times(scale)
            for row in table.rows()
            if row[layer.y] in comparable
        }
        known = {name: each for name, each in found.items() if np.isfinite(each).all()}
        return cls(analysis, known, activity, change, parts)

    @cached_property
    def clear(self) -> set[str]:
        """Those that clearly differ from zero, by Benjamini and Hochberg's rule: among many, some would by chance."""
        rate, z = 1 - self.analysis.confidence, ndtri((1 + self.analysis.confidence) / 2)
        p_values = {
            name: two_sided_p(z * value / max(value - lower if value > 0 else upper - value, 1e-300))
            for name, (value, lower, upper) in self.estimates.items()
        }
        ordered = enumerate(sorted(p_values.values()), 1)
        largest = max((p for place, p in ordered if p < rate * place / len(p_values)), default=-1)
        return {name for name, p in p_values.items() if p <= largest}

    @property
    def differ(self) -> bool:
        """Cochran's Q = sum of w (estimate - weighted mean)^2, with w = 1 / variance, against chi-squared on k - 1.

        Outcomes are measured on the same rows, and so are not independent, as the test needs.
        """
        values, reaches = np.array([(each.value, each.reach) for each in self.estimates.values()]).T
        if len(values) < 2 or self.analysis.repeat.outcomes or not reaches.all():
            return False
        weights = (ndtri((1 + self.analysis.confidence) / 2) / reaches) ** 2
        spread = weights @ (values - np.average(values, weights=weights)) ** 2
        return bool(chdtrc(len(values) - 1, spread) < 1 - self.analysis.confidence)

    def tally(self) -> str:
        """As in "Prevalence clearly fell in 8 of 12 regions, and rose in 1"."""
        (most, way), (fewer, other) = self._clear_moves()
        names, noun, parts = Names(self.analysis.words), parts_noun(self.analysis), len(self.estimates)
        noun = f"comparable {noun}" if parts < self.parts else noun
        place = "for" if self.analysis.repeat.outcomes else "in"
        if self.analysis.survey:
            subject = "Prevalence" if self.change.kind == "points" else f"The {self._noun}"
            nothing, verbs, target = "did not clearly change", ("rose", "fell"), ""
        else:
            subject, nothing = names.column(self.activity or "campaign"), "had no clear effect"
            counts = None if self.analysis.repeat.outcomes else self.analysis.counts
            verbs, target = ("raised", "lowered"), f" {names.noun(names.within(counts.count)) if counts else 'counts'}"
        if not most:
            return f"{subject} {nothing} {place} {'either' if parts == 2 else 'any'} of the {parts} {noun}"
        share = f"{most} of {parts}" if most < parts else "both" if parts == 2 else f"all {parts}"
        against = f", and {verbs[other]}{' them' * bool(target)} {place} {fewer}" if fewer else ""
        return f"{subject} clearly {verbs[way]}{target} {place} {share} {noun}{against}"

    def headline(self) -> str:
        tally = self.tally()
        tally += ", allowing for their number" * (len(self.clear) < sum(each.clear for each in self.estimates.values()))
        if self.analysis.repeat.outcomes:
            return f"{tally}."
        if not self.differ:
            return fullest_headline(f"{tally}, with no clear difference between them.", f"{tally}.")
        (top, highest), *_, (bottom, lowest) = self.estimates.items()
        measure = "the change" if self.analysis.survey else "its share"
        span = f"{measure} ran from {self._amount(lowest)} in {bottom} to {self._amount(highest)} in {top}"
        return fullest_headline(f"{tally}; {span}.", f"{tally}, and they clearly differ.", f"{tally}.")

    def key_numbers(self) -> tuple[KeyNumber, ...]:
        (most, way), (fewer, other) = self._clear_moves()
        (top, highest), *_, (bottom, lowest) = self.estimates.items()
        moves, parts = ("rise", "fall"), len(self.estimates)
        others = {f"with a clear {moves[other]}": fewer, "too close to call": parts - most - fewer}
        rest = "; ".join(f"{count} {what}" for what, count in others.items() if count)
        move = moves[way] if most else "change" if self.analysis.survey else "effect"
        label = f"{capitalised(parts_noun(self.analysis))} with a clear {move}"
        return (
            KeyNumber(label, f"{most} of {parts}", rest),
            self._key_number(top, highest, highest=True),
            self._key_number(bottom, lowest, highest=False),
        )

    @property
    def _noun(self) -> str:
        survey = self.analysis.survey
        return survey.published.unit if survey and survey.published else "mean"

    def _clear_moves(self) -> list[tuple[int, int]]:
        """How many clearly rose (0) and fell (1), with the commoner first."""
        rises = sum(self.estimates[name].value > 0 for name in self.clear)
        return sorted([(rises, 0), (len(self.clear) - rises, 1)], key=lambda moves: -moves[0])

    def _amount(self, estimate: Interval) -> str:
        """To as many decimals as in the chart beside it."""
        if not self.analysis.survey:
            return f"{estimate.value:z.1f}%"
        return f"{estimate.value:+z.{self.change.decimals}f}{' points' * (self.change.kind == 'points')}"

    def _key_number(self, name: str, estimate: Interval, highest: bool) -> KeyNumber:
        if self.analysis.survey:
            rose = estimate.value > 0
            rank = f"{'Rose' if rose else 'Fell'} {'most' if rose == highest else 'least'}"
            label = rank if name in self.clear else "Highest change" if highest else "Lowest change"
        else:
            label = "Largest share" if highest else "Smallest share"
        decimals = self.change.decimals if self.analysis.survey else 1
        limits = f"{estimate.lower:z.{decimals}f} to {estimate.upper:z.{decimals}f}"
        detail = f"{confidence_label(self.analysis.confidence)} interval: {limits}"
        return KeyNumber(f"{label}: {name}", self._amount(estimate), detail)
