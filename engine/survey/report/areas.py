"""The report that ranks a survey's regions or counties against everyone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.results.figures import Figure, Layer
from engine.results.names import capitalised
from engine.results.report import KeyNumber, Report, Topic
from engine.results.tables import Column, Table
from engine.survey.estimates.areas.ranks import Standing
from engine.survey.estimates.areas.sources import Areas
from engine.survey.report.wording import Wording
from engine.text.phrases import fullest_headline, listed

_SIDES = {1: "Higher", -1: "Lower", 0: "Not clearly different"}
_MOST_ON_THE_ANSWER = 12  # rows of its chart
_MOST_NAMED = 12
_METHODS = (
    "Each one's direct estimates were also partly pooled with the others' and with its own other waves, in a "
    "Fay-Herriot model on {scale} with a free common level at each wave, averaged over how much they differ and how "
    "lasting that is. Ranks and their intervals came from 4,000 posterior draws."
)


@dataclass(frozen=True, eq=False)
class AreaReport:
    """`by` is the column of areas, and `noun` their plural."""

    areas: Areas
    standing: Standing
    words: Wording
    by: str
    noun: str

    def report(self) -> Report:
        ranked, sentences = self._ranked_table(), tuple(self._sentences())
        tables, figures = [ranked], [self._figure(ranked, key=len(self._order) <= _MOST_ON_THE_ANSWER)]
        if not figures[0].key:
            tables.append(self._extremes_table(ranked))
            figures.insert(0, self._figure(tables[-1], key=True))
        if len(self.areas.timeline) > 1 and np.isfinite(self.areas.direct.value).any():
            tables.append(self._waves_table())
        return Report(
            tables=tuple(tables),
            figures=tuple(figures),
            findings=(self._headline(), *sentences),
            methods=_METHODS.format(scale=self.words.kind.scale_name),
            notes=self.areas.notes,
            key_tables=("areas",),
            scope=self.words.scope(
                self.words.subject, self._when, f"Small {self.noun} are partly pooled with the rest"
            ),
            part_names={name: self._name(at) for at, name in enumerate(self.areas.names)},
            key_numbers=tuple(self._key_numbers()),
            topics=(Topic("Highest to lowest", ("areas",), ("areas", "areas_by_time"), sentences),),
        )

    @property
    def _when(self) -> str:
        return self.areas.timeline.label(self.areas.timeline.times[-1])

    @property
    def _whole(self) -> str:
        return "overall" if self.areas.overall else "typical"

    @property
    def _order(self) -> list[int]:
        """Of those that are ranked, from the highest down."""
        rank = self.standing.rank.value
        return np.argsort(rank)[: np.count_nonzero(np.isfinite(rank))].tolist()

    def _name(self, area: int) -> str:
        return self.words.names.group(self.by, self.areas.names[area])

    def _on_side(self, side: int) -> list[int]:
        """The furthest first."""
        return [area for area in self._order[::side] if self.standing.side[area] == side]

    def _headline(self) -> str:
        words, count = self.words, len(self._order)
        start = f"In {self._when}, {words.measure} was"
        line = f"the {self._whole} {words.value(self.standing.overall.value)}"
        clear = [(word, own) for word, side in (("above", 1), ("below", -1)) if (own := self._on_side(side))]
        if not clear:
            which = "either" if count == 2 else "any"
            return f"{start} not clearly different from {line} in {which} of the {count} {self.noun}."
        (word, own), *other = clear
        rest = "".join(f", and {against} it in {len(theirs)}" for against, theirs in other)
        named = "".join(f", and {against} it in {listed(map(self._name, theirs))}" for against, theirs in other)
        counted = f"{start} clearly {word} {line} in {len(own)} of {count} {self.noun}{rest}."
        if max(len(each) for _, each in clear) > 2:
            return counted
        return fullest_headline(f"{start} clearly {word} {line} in {listed(map(self._name, own))}{named}.", counted)

    def _sentences(self) -> Iterator[str]:
        for word, side in (("above", 1), ("below", -1)):
            if own := self._on_side(side):
                values = (f"{self._name(area)} ({self.words.value(self.standing.pooled.value[area])})" for area in own)
                yield f"Clearly {word} the {self._whole} figure, with pooled estimates: {listed(values, _MOST_NAMED)}."
        if (could := int(np.count_nonzero(self.standing.rank.lower == 1))) > 1:
            yield f"Ranks are uncertain: any of {could} {self.noun} could be the highest."
        if unranked := [self._name(area) for area in range(len(self.areas.names)) if area not in self._order]:
            yield f"Too little is known to rank {listed(unranked, _MOST_NAMED)}."

    def _key_numbers(self) -> Iterator[KeyNumber]:
        value, lower, upper = self.standing.overall.map(self.words.value)
        yield KeyNumber(f"{capitalised(self._whole)} in {self._when}", value, f"{lower} to {upper}")
        for label, area in (("Highest", self._order[0]), ("Lowest", self._order[-1])):
            if not self.standing.side[area]:
                continue  # To name an end of the ranking that may be chance would mislead.
            value, lower, upper = (self.words.value(each[area]) for each in self.standing.pooled)
            ranks = " to ".join(dict.fromkeys(f"{each[area]:.0f}" for each in self.standing.rank[1:]))
            detail = f"{lower} to {upper}; rank {ranks} of {len(self._order)}"
            yield KeyNumber(f"{label}: {self._name(area)}", value, detail)

    @property
    def _area_column(self) -> Column:
        return Column("area", self.words.names.column(self.by), "text", named="parts")

    def _ranked_table(self) -> Table:
        areas, standing, kind, confidence = self.areas, self.standing, self.words.kind, self.words.confidence
        known = np.isfinite(standing.pooled.value)
        cells = {
            "area": np.array(areas.names, object),
            **standing.pooled.cells("estimate", ""),
            **standing.rank.cells("rank"),
            "against_overall": np.where(known, [_SIDES[side] for side in standing.side], "Too few respondents"),
            **areas.direct.map(lambda each: each[:, -1]).cells("direct"),
            "n": areas.n[:, -1],
            "waves": np.count_nonzero(areas.waves.size, axis=1),
            "differs": standing.side != 0,
            "vague": standing.vague,
        }
        order = np.argsort(standing.rank.value)
        block = {
            "time": areas.timeline.times[-1],
            **{key: own[order] for key, own in cells.items()},
        }
        columns = (
            *(self._area_column, replace(areas.timeline.column(), detail=True)),
            *kind.column("estimate", f"Pooled {kind.noun}").with_limits(confidence),
            *Column("rank", "Rank", "integer").with_limits(confidence, "rank_"),
            Column("against_overall", f"Against {self._whole}", "text"),
            *kind.column("direct", "On its own").with_limits(confidence, "direct_"),
            Column("n", "Respondents", "integer", detail=bool(np.isnan(areas.n).all())),
            Column("waves", "Waves used", "integer", detail=True),
            Column("differs", "Clearly different", "flag", detail=True),
            Column("vague", "Wide interval", "flag", detail=True),
        )
        title = f"{capitalised(self.noun)} in {self._when}, from highest to lowest"
        return Table.of("areas", title, "answers", columns, [block], self._footnotes())

    def _footnotes(self) -> Iterator[str]:
        value, lower, upper = self.standing.overall.map(self.words.value)
        yield (
            f"A pooled estimate leans on the other {self.noun} and on its own earlier waves, the more so the smaller "
            "its sample. Rank 1 is the highest. An estimate on its own is blank if it is unreliable, or if there was "
            "no survey then."
        )
        without = f" It leaves out the {self.noun} whose own estimates are blank." * self.areas.partial
        without += f" It is the plain average of the {self.noun}, whatever their sizes." * (not self.areas.overall)
        yield f"The {self._whole} figure is {value} ({lower} to {upper}).{without}"

    def _extremes_table(self, ranked: Table) -> Table:
        half, count = _MOST_ON_THE_ANSWER // 2 - 1, len(self._order)
        values = {name: own[np.r_[:half, count - half : count]] for name, own in ranked.values.items()}
        title, footnote = f"The highest and lowest {self.noun}", f"{count - 2 * half} in between are not shown."
        return Table("extreme_areas", title, "description", ranked.columns, values, (footnote,))

    def _waves_table(self) -> Table:
        areas, estimate = self.areas, self.words.kind.column("estimate", "")
        area, wave = np.nonzero(np.isfinite(areas.direct.value))
        block = {"area": np.array(areas.names, object)[area], "time": areas.timeline.times[wave]}
        block |= areas.direct.map(lambda each: each[area, wave]).cells("estimate", "")
        columns = (self._area_column, areas.timeline.column(), *estimate.with_limits(self.words.confidence))
        footnote = "Not pooled. What is blank or absent may not be shown, or was not surveyed."
        long = Table.of("areas_by_time", "", "description", columns, [block], [footnote])
        title = f"Each one's own {self.words.kind.noun}, by time"
        return long.widened(long.name, title, ["area"], "time", "estimate")

    def _figure(self, table: Table, key: bool) -> Figure:
        layer = Layer("forest", table.name, "estimate", "area", "", ("lower", "upper"), highlight="differs")
        clear, whole = np.count_nonzero(self.standing.side), table.name == "areas"
        verb = "differ" if clear > 1 else "differs"
        title = f"{clear or 'None'} of {len(self._order)} {self.noun} clearly {verb} from the {self._whole} figure"
        caption = "Those in bold are clearly above or below the line, allowing for its own uncertainty."
        return Figure(
            table.name,
            title if whole else table.title,
            "answers",
            " ".join([caption, *(() if whole else table.footnotes)]),
            *("", "", (layer,)),
            reference=self.standing.overall.value,
            reference_label=capitalised(self._whole),
            key=key,
            zero=self.words.kind.from_zero,
            subtitle=f"{capitalised(self.words.measure)} in {self._when}, partly pooled",
        )
