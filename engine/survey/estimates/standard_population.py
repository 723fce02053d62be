"""The standard population over which prevalence is adjusted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.common.problems import Note
from engine.survey.inputs.grouping import occurring
from engine.survey.inputs.predictors import Predictor
from engine.survey.inputs.records import Records
from engine.survey.model.coded import CodedSurvey
from engine.text.phrases import listed


@dataclass(frozen=True, eq=False)
class Population:
    """Distinct kinds of people, coded as a model's predictors are, with shares that add up to 1."""

    predictors: dict[str, Predictor]
    shares: Floats
    left_out: tuple[str, ...]

    @classmethod
    def of(cls, pooled: Records, records: Records, covered: Mapping[str, Flags]) -> "Population":
        """The people of `pooled`, less the groups that `records` lack or that are not `covered` at every wave."""
        predictors, weight = {}, pooled.weight
        left_out: list[str] = []
        for name, own in records.predictors.items():
            standard = pooled.predictors[name]
            if not own.is_factor:
                predictors[name] = replace(standard, centre=own.centre, scale=own.scale)
                continue
            places = np.array([own.levels.index(each) if each in own.levels else -1 for each in standard.levels])
            predictors[name] = replace(own, codes=np.maximum(places, 0).astype(np.int16).take(standard.codes))
            known = places >= 0
            if name in covered:
                # A curve run on beyond its data soon says nothing, and would swamp every overall interval.
                throughout = known & ((~covered[name][places]).sum(axis=1) == 0)
                known = throughout if weight @ throughout[standard.codes] > weight.sum() / 2 else known
            if not known.all():
                left_out += [f'"{each}" of "{name}"' for each in np.array(standard.levels)[~known]]
                weight = weight * known[standard.codes]
        codes = [np.zeros(len(weight), np.int8), *(each.codes for each in predictors.values())]
        kind, example = occurring(codes, [1, *(each.size for each in predictors.values())])
        shares = np.bincount(kind, weight) / weight.sum()
        kinds = {name: each.at(example[shares > 0]) for name, each in predictors.items()}
        return cls(kinds, shares[shares > 0], tuple(left_out))

    @classmethod
    def of_survey(cls, survey: CodedSurvey, covered: Mapping[str, Flags]) -> "Population":
        """Cached, since the percentages and the odds ratios as a rule have the same one."""
        gaps = {name: flags for name, flags in covered.items() if not flags.all()}
        key = survey.key, survey.pooled.key, {name: flags.tobytes() for name, flags in gaps.items()}
        return survey.work.cache.get(
            "survey people", key, lambda: cls.of(survey.standard, survey.records, gaps), keep=2
        )

    @property
    def notes(self) -> tuple[Note, ...]:
        message = (
            f"Adjusted prevalences are for a population without {listed(self.left_out)}, for whom there are too "
            "few data. Merge such a group with another to keep it in."
        )
        return (Note("standard_population", message, "survey.factors", "warning"),) if self.left_out else ()
