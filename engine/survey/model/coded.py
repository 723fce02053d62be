"""A survey that is ready to fit. Both the percentages and the odds-ratio model start here."""

from dataclasses import dataclass
from functools import cached_property

from engine.data.dataset import Dataset
from engine.recipe.survey import Survey
from engine.survey.inputs.records import Records
from engine.survey.model.fitter import Fitter
from engine.survey.model.selection import DriftTester
from engine.survey.model.setup import checked_settings, commonest_levels, prepare_fitter, reference_levels
from engine.work import Work


@dataclass(frozen=True, eq=False)
class CodedSurvey:
    """`pooled` is all regions' data, and `standard` their records. `key` changes only with this region's rows."""

    dataset: Dataset
    pooled: Dataset
    settings: Survey
    confidence: float
    work: Work
    key: object
    fitter: Fitter
    standard: Records
    references: dict[str, int]

    @classmethod
    def of(
        cls, dataset: Dataset, settings: Survey, confidence: float, work: Work, pooled: Dataset | None = None
    ) -> "CodedSurvey":
        settings, is_region = checked_settings(settings), pooled is not None
        key = (*_records_key(dataset, settings), is_region)
        fitter = standard = work.cache.get("survey records", key, lambda: prepare_fitter(dataset, settings, is_region))
        everyone, commonest = dataset if pooled is None else pooled, {}
        pooled_key = _records_key(everyone, settings)
        if is_region:
            standard = work.cache.get("survey pooled records", pooled_key, lambda: prepare_fitter(everyone, settings))
        if any(factor.reference is None for factor in settings.factors.values()):
            commonest = work.cache.get(
                "survey levels", pooled_key, lambda: commonest_levels(everyone, standard.records)
            )
        references = reference_levels(everyone, settings, fitter.records, standard.records, commonest)
        return cls(dataset, everyone, settings, confidence, work, key, fitter, standard.records, references)

    @property
    def records(self) -> Records:
        return self.fitter.records

    def key_of(self, name: str) -> object:
        """For what concerns one factor alone, and so outlives a change to the others."""
        factor = self.settings.factors.get(name)
        return _sample_key(self.dataset, self.settings), factor and factor.keep_unknown

    @cached_property
    def tester(self) -> DriftTester:
        return DriftTester(self.fitter)


def _records_key(dataset: Dataset, settings: Survey) -> tuple[object, ...]:
    factors = [(name, factor.keep_unknown) for name, factor in settings.factors.items()]
    return _sample_key(dataset, settings), factors, settings.numbers, settings.interactions, settings.steps


def _sample_key(dataset: Dataset, settings: Survey) -> tuple[object, ...]:
    outcome = (
        settings.outcome,
        settings.measure,
        settings.event,
        settings.answers,
        settings.frequency,
        settings.totals,
    )
    design = (settings.weight, settings.other_weights, settings.strata, settings.cluster, settings.replicates)
    return dataset.key, outcome, design, settings.time
