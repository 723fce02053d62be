"""A few sentences for a director, made from the result tables alone."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from engine.fitting.bands import critical_value
from engine.recipe.survey import Survey
from engine.results.intervals import Interval
from engine.results.tables import Table
from engine.survey.inputs.predictors import is_unknown
from engine.survey.inputs.timeline import Timeline
from engine.survey.model.selection import SIGNIFICANCE
from engine.text.phrases import confidence_label, listed, p_phrase

_MOST_VARIABLES = 3
_FEWEST, _WIDEST = 100, 0.3  # respondents in a group, and its prevalence interval
Row = dict[str, Any]


class Findings:
    def __init__(self, tables: Mapping[str, Table], settings: Survey, timeline: Timeline, confidence: float) -> None:
        self.tables, self.settings, self.timeline = tables, settings, timeline
        self.interval = f"{confidence_label(confidence)} interval"
        self.critical = critical_value(confidence)
        overall = tables["changes"].rows()[0]
        self.decimals = max(1, 1 - math.floor(math.log10(100 * max(overall["start"], overall["end"]))))
        self.solid = self._solid_groups(overall["from"], overall["to"])

    def _solid_groups(self, start: float, end: float) -> set[tuple[str, str]]:
        """Only these are named, so that a tiny group's noise never makes a headline."""
        groups = {(row["variable"], row["level"]) for row in self.tables["sample"].rows() if row["n"] >= _FEWEST}
        for row in (row for time in (start, end) for row in self.tables["prevalence"].where(time=time).rows()):
            vague = not math.isnan(row["estimate"]) and not row["upper"] - row["lower"] < _WIDEST
            if vague or is_unknown(row["level"]):
                groups.discard((row["variable"], row["level"]))
        return groups

    def _solid_rows(self, table: str, **where: object) -> list[Row]:
        rows, numbers = self.tables[table].where(**where).rows(), self.settings.numbers
        return [row for row in rows if row["variable"] in numbers or (row["variable"], row["level"]) in self.solid]

    def sentences(self, outcome: str) -> Iterator[str]:
        yield self._overall(outcome)
        yield from self._which_change()
        varying = sorted(self.tables["tests"].where(varies=True).rows(), key=lambda row: row["p_value"])
        for row in varying[:_MOST_VARIABLES]:
            yield from self._odds_ratio_change(row["variable"])
            if row["p_value"] < SIGNIFICANCE:
                yield from self._range_of_change(row["variable"])
        yield from self._widest_gap()
        yield "These are associations among survey respondents. They do not show what caused the differences."

    def _points(self, row: Row, key: str) -> str:
        value, lower, upper = Interval.read(row, key).map(lambda each: f"{100 * each:+z.{self.decimals}f}")
        return f"{value} points ({self.interval} {lower} to {upper})"

    def _overall(self, outcome: str) -> str:
        row = self.tables["changes"].rows()[0]
        method = ", on the later survey method" if self.settings.steps else ""
        start, end = (f"{row[key]:.{self.decimals}%}" for key in ("start", "end"))
        sentence = (
            f'Adjusted prevalence of "{outcome}" was {start} in {self.timeline.label(row["from"])} and '
            f"{end} in {self.timeline.label(row['to'])}{method}: a change of {self._points(row, 'change')}"
        )
        if self.timeline.unit == "year" and row["to"] - row["from"] >= 1:
            sentence += f", or {row['aapc']:+z.1%} a year ({row['aapc_lower']:+z.1%} to {row['aapc_upper']:+z.1%})"
        clear = Interval.read(row, "change").clear
        return sentence + ("." if clear else ". The data do not show clearly whether it rose or fell.")

    def _which_change(self) -> Iterator[str]:
        rows = self.tables["tests"].rows()
        tested = [row for row in rows if not math.isnan(row["p_value"])]
        # Where nothing was named in advance, an unchosen variable has already failed the corrected test.
        level = SIGNIFICANCE if isinstance(self.settings.varying, tuple) else 0
        clear = [row for row in tested if row["p_value"] < (SIGNIFICANCE if row["varies"] else level / len(rows))]
        if clear:
            named = listed((f"{row['variable']} ({p_phrase(row['p_value'])})" for row in clear), 10)
            if self.settings.varying == "as_published":
                yield f"The published procedure, which finds change too readily, lets these effects vary: {named}."
            else:
                yield f"There is evidence that the odds ratios changed over time for {named}."
        if held := [row["variable"] for row in clear if not row["varies"]]:
            yield f"The model holds {listed(held, 10)} constant, as you chose, so it does not show that change."
        if unclear := [row["variable"] for row in tested if row not in clear]:
            yield (
                f"For {listed(unclear, 10)}, there is no clear evidence that the odds ratios changed. "
                "That does not show that they stayed the same."
            )

    def _odds_ratio_change(self, variable: str) -> Iterator[str]:
        """For the level whose change is clearest."""
        effects = [
            row for row in self._solid_rows("effects", variable=variable) if row["change_lower"] > 0 <= row["drift_p"]
        ]
        if not effects:
            return
        effect = min(effects, key=lambda row: row["drift_p"])
        who, units = f"for {effect['level']} against {effect['reference']}", 1.0
        if effect["reference"] is None:
            units = 10.0 ** math.floor(math.log10(self.tables["sample"].where(variable=variable)["sd"][0]))
            who = "per unit" if units == 1 else f"per {units:,.10g} units"

        def ratio(row: Row, key: str, prefix: str = "", interval: str = "") -> str:
            value, lower, upper = Interval.read(row, key, prefix).map(lambda each: _ratio_text(each**units))
            return f"{value} ({interval}{lower} to {upper})"

        curve = self.tables["curves"].where(variable=variable, level=effect["level"]).rows()
        drawn = [row for row in curve if not math.isnan(row["odds_ratio"])]
        if len(drawn) < 2:
            return
        first = f"{ratio(drawn[0], 'odds_ratio', '', self.interval + ' ')} in {self.timeline.label(drawn[0]['time'])}"
        last = f"{ratio(drawn[-1], 'odds_ratio')} in {self.timeline.label(drawn[-1]['time'])}"
        periods = [
            f"{row['direction']} {self._when(row)}"
            for row in self.tables["periods"].where(variable=variable, level=effect["level"]).rows()
        ]
        clearly = f" It was clearly {listed(periods, 3)}." if periods else ""
        change = ratio(effect, "change", "change_")
        yield f"{variable}: the odds ratio {who} was {first} and {last}: a change by a factor of {change}.{clearly}"

    def _when(self, row: Row) -> str:
        start, end = self.timeline.label(row["from"]), self.timeline.label(row["to"])
        return f"around {start}" if start == end else f"from {start} to {end}"

    def _range_of_change(self, variable: str) -> Iterator[str]:
        overall, *_ = self.tables["changes"].rows()
        rows = self._solid_rows("changes", variable=variable, **{key: overall[key] for key in ("from", "to")})
        if len(rows := [row for row in rows if not math.isnan(row["change_lower"])]) > 1:
            low, *_, high = sorted(rows, key=lambda row: row["change"])
            yield (
                f"{variable}: the change in adjusted prevalence ranged from {self._points(low, 'change')} for "
                f"{low['level']} to {self._points(high, 'change')} for {high['level']}."
            )

    def _widest_gap(self) -> Iterator[str]:
        """The widest that is clearly there, allowing for how many were looked at."""
        end = self.tables["changes"]["to"][0]
        rows = self._solid_rows("gaps", time=end)
        stretch = critical_value(1 - SIGNIFICANCE / max(len(rows), 1)) / self.critical
        rows = [row for row in rows if abs(row["gap"]) > stretch * (row["gap_upper"] - row["gap_lower"]) / 2]
        if rows:
            row = max(rows, key=lambda row: min(abs(row["gap_lower"]), abs(row["gap_upper"])))
            yield (
                f"In {self.timeline.label(end)}, the clearest gap from a reference group was in {row['variable']}: "
                f"adjusted prevalence for {row['level']} differed from {row['reference']} by "
                f"{self._points(row, 'gap')}, and was {row['ratio']:.2f} times as high."
            )


def _ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 10 else f"{ratio:.3g}"
