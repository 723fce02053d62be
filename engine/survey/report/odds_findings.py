"""Sentences on the odds-ratio model: which effects changed over time, and which depend on another factor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.recipe.survey import Survey
from engine.survey.estimates.effect_scale import EffectScale
from engine.survey.estimates.gap_ranking import can_be_named
from engine.survey.estimates.odds_ratios import Comparison, average, comparisons, interaction_p_value
from engine.survey.estimates.percentages import Percentages
from engine.survey.estimates.turning_points import stretches
from engine.survey.inputs.predictors import ALL
from engine.survey.model.inference import Inference
from engine.survey.model.selection import SIGNIFICANCE, Selection
from engine.survey.report.wording import Wording
from engine.text.phrases import listed, p_phrase

_MOST_VARIABLES, _MOST_STRETCHES = 3, 3


@dataclass(frozen=True, eq=False)
class OddsFindings:
    inference: Inference
    selection: Selection
    found: Percentages
    settings: Survey
    words: Wording

    @property
    def scale(self) -> EffectScale:
        return EffectScale.of(self.words.kind)

    def sentences(self) -> Iterator[str]:
        records, varying = self.inference.model.records, self.selection.varying
        noun = self.scale.noun
        p_values = {
            name: p_value
            for name in records.predictors
            if not math.isnan(p_value := self.selection.p_values[name])
            and (name not in records.small or records.comparable(name).sum() > 1)
        }
        # Where nothing was named in advance, an unchosen variable has already failed the corrected test.
        unchosen = SIGNIFICANCE * isinstance(self.settings.varying, tuple) / max(len(p_values), 1)
        clear = [
            name for name, p_value in p_values.items() if p_value < (SIGNIFICANCE if name in varying else unchosen)
        ]
        if clear:
            named = listed((f"{self.words.variable(name)} ({p_phrase(p_values[name])})" for name in clear), 10)
            if self.settings.varying == "as_published":
                yield f"The published procedure, which finds change too readily, lets these effects vary: {named}."
            else:
                yield f"Over all the waves, there is evidence that the adjusted {noun}s changed for {named}."
        if held := [name for name in clear if name not in varying]:
            yield (
                f"The {noun}s for {self.words.variables(held)} are held constant, as you chose, so do not show that."
            )
        for name in sorted(set(clear) & set(varying), key=lambda name: (p_values[name], name))[:_MOST_VARIABLES]:
            yield from self._illustration(name)
        if unclear := [name for name in p_values if name not in clear]:
            yield (
                f"For {self.words.variables(unclear)}, there is no clear evidence that the adjusted {noun}s "
                "changed. "
                "That does not show that they stayed the same."
            )
        for pair in self.inference.model.form.interactions:
            yield from self._interaction(*pair)

    def _against(self, each: Comparison) -> str:
        return " against ".join(
            self.words.names.group(each.variable, str(each.names[key])) for key in ("level", "reference")
        )

    def _nameable(self, name: str) -> list[Comparison]:
        groups = self.found.observed.get(name)
        every = comparisons(self.inference, (name,))
        return [each for each in every if not groups or all(can_be_named(groups, level) for level in each.levels)]

    def _illustration(self, name: str) -> Iterator[str]:
        """With the group whose own test is clearest, if its odds ratio clearly moved between the chosen dates."""
        test, everyone = self.selection.tests[name], self.found.observed[ALL]
        times = everyone.times[(everyone.times >= everyone.window[0]) & (everyone.times <= everyone.window[1])]
        tested = [(test.level_p_value(*each.levels) if each.levels else 0, each) for each in self._nameable(name)]
        if not (tested := [(p_value, each) for p_value, each in tested if p_value < SIGNIFICANCE]):
            return
        each = min(tested, key=lambda pair: pair[0])[1]
        times = times[self.inference.support.at(times, name, *each.levels)]
        if len(times) < 2 or (times[0], times[-1]) != everyone.window:
            return
        who, units = f"for {self._against(each)} ({self.words.variable(name)})", 1.0
        if not each.levels:
            units = 10.0 ** math.floor(math.log10(self.inference.model.records.predictors[name].scale))
            who = f"per {'unit' if units == 1 else f'{units:,.10g} units'} of {self.words.variable(name)}"
        curve = self.inference.curve(*self.inference.log_odds_ratio(name, each.level))
        rows = units * curve.rows(times)
        values, critical = rows @ curve.coefficients, each.inference.critical
        parts = stretches(values, rows @ curve.covariance @ rows.T, self.words.confidence, each.inference.df)
        if not any(direction for *_, direction in parts) or self._contradicted(each, values[-1] - values[0]):
            return
        places = [0, *(last for _, last, _ in parts)] if len(parts) <= _MOST_STRETCHES else [0, -1]
        ratios = (self.scale.text(curve.interval(rows[at], critical)) for at in places)
        steps = (f"{ratio} in {self.words.timeline.label(times[at])}" for ratio, at in zip(ratios, places, strict=True))
        partners = [
            other for pair in self.inference.model.form.interactions if name in pair for other in pair if other != name
        ]
        averaged = f", averaged over {self.words.variables(partners)}," if partners else ""
        start = "As a straight line, the" if self.inference.model.form.straight else "The"
        sentence = f"{start} adjusted {self.scale.noun} {who}{averaged} was {listed(steps)}"
        if len(parts) == 1:
            change = curve.interval(rows[-1] - rows[0], critical)
            sentence += f": a change {'by a factor ' * self.scale.is_ratio}of {self.scale.text(change)}"
        yield sentence + (", and rose and fell in between." if len(parts) > _MOST_STRETCHES else ".")

    def _contradicted(self, each: Comparison, change: float) -> bool:
        """By the two waves' own estimates, on the log-odds scale."""
        found = self.found.adjusted[each.variable].changes[each.level] if each.levels else None
        if not (found and found.direct and found.has_reference):
            return False
        direct = found.direct.effect_change()
        return direct.value * change < 0 and direct.interval(0.95).clear

    def _interaction(self, first: str, second: str) -> Iterator[str]:
        inference, records = self.inference, self.inference.model.records
        p_value = interaction_p_value(inference, first, second)
        if math.isnan(p_value):
            return
        one, other = self.words.variable(first), self.words.variable(second)
        if p_value * len(inference.model.form.interactions) >= SIGNIFICANCE:
            yield f"There is no clear evidence that the effect of {one} depends on {other} ({p_phrase(p_value)})."
            return
        sentence = f"The effect of {one} depends on {other} ({p_phrase(p_value)} for the interaction)"
        examples, partners = [], np.flatnonzero(~records.small[second]).tolist()
        for each in (each for each in comparisons(inference, (first,)) if not each.small):
            features = {level: inference.log_odds_ratio(first, each.level, {second: level}) for level in partners}
            within = {
                level: found for level in partners if (found := average(each, inference.contrast(*features[level])))
            }
            if within:
                low, *_, high = sorted(within, key=lambda level: within[level].value)
                apart = average(each, inference.contrast(features[high][0] - features[low][0], 0 * features[low][1]))
                examples.append((apart.z if apart else 0, each, {level: within[level] for level in (low, high)}))
        if examples:
            _, each, extremes = max(examples, key=lambda example: example[0])
            labels = records.predictors[second].levels
            ratios = (
                f"{self.scale.text(found.interval(self.words.confidence))} among "
                f"{self.words.names.group(second, labels[level])}"
                for level, found in extremes.items()
            )
            sentence += f": the {self.scale.noun} for {self._against(each)} was {listed(ratios)}"
        yield sentence + f". The table of {self.scale.noun}s averages each of the two over the other."
