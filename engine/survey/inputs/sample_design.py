"""The sample design, and the variance of weighted totals under it, by Taylor linearisation.

With u the total of a cluster, and n clusters in its stratum, the covariance of a total is the sum over strata of
n / (n - 1) * (sum of u u' - (sum of u)(sum of u)' / n). A stratum with one cluster is centred at the grand mean g,
and so adds (u - g)(u - g)'. Without clusters, each respondent is one.

Clusters of one respondent are summed as squares, and form one "part" per stratum, which keeps a telephone survey of
millions cheap. Each larger cluster is a part of its own.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from engine.common.arrays import Flags, Floats, Integers
from engine.fitting.matrices import gram, product
from engine.survey.inputs.grouping import combined_code, summed

_ENTRIES_AT_ONCE, _PARTS_AT_ONCE, _TOTALS_AT_ONCE = 500_000, 10_000, 4_000_000


class Batch(NamedTuple):
    """Some parts' units and their weights, part by part. These are views, where scipy's slices would be copies."""

    units: Integers
    weights: Floats
    starts: Integers  # of each part, and then the end


class Totals(Protocol):
    """The weight of each unit of rows, and the sampling error of totals over them. `values` has one for each unit."""

    @property
    def weights(self) -> Floats: ...

    def of_means(self, cell: Integers, cell_weights: Floats) -> "Totals":
        """For `values` that are the influences of weighted means within cells of units."""

    def variances(self, values: Floats, domain: Integers, domains: int) -> Floats:
        """Of the weighted total of `values`, within each domain of units."""

    def domain_covariance(self, values: Floats, domain: Integers, domains: int) -> Floats:
        """The same totals' whole covariance."""

    def clusters_and_strata(self, domain: Integers, domains: int) -> tuple[Floats, Floats]:
        """For each domain, in how many of each it has a respondent. Their difference is its degrees of freedom."""


@dataclass(frozen=True, eq=False)
class SampleDesign:
    """Rows outside the analysis still count among their stratum's clusters, as entries or as `unlisted`."""

    weight: Floats  # of one respondent; zero for a row that is not in the design
    frequency: Floats  # respondents in the row; likewise
    stratum: Integers
    cluster: Integers | None  # numbered across strata
    unlisted: Floats = field(default_factory=lambda: np.zeros(0), kw_only=True)  # By stratum, the clusters with no row.

    def at(self, rows: Integers) -> "SampleDesign":
        """The same design, for totals over these rows alone."""
        cluster = None if self.cluster is None else np.unique(self.cluster[rows], return_inverse=True)[1]
        whole = self.clusters_by_stratum
        own = SampleDesign(self.weight[rows], self.frequency[rows], self.stratum[rows], cluster, unlisted=0 * whole)
        return replace(own, unlisted=whole - own.clusters_by_stratum)

    @cached_property
    def total(self) -> Floats:
        return self.weight * self.frequency

    @cached_property
    def squares(self) -> Floats:
        return self.total * self.weight

    @cached_property
    def cluster_stratum(self) -> Integers:
        """Without clusters, a row stands for as many of them as it has respondents."""
        if self.cluster is None:
            return self.stratum
        strata = np.zeros(self.cluster.max() + 1, np.intp)
        strata[self.cluster] = self.stratum
        return strata

    @cached_property
    def cluster_copies(self) -> Floats:
        return self.frequency if self.cluster is None else np.minimum(self._cluster_sizes, 1)

    @cached_property
    def clusters_by_stratum(self) -> Floats:
        counts = np.bincount(self.cluster_stratum, self.cluster_copies, len(self.unlisted)).astype(float)
        counts[: len(self.unlisted)] += self.unlisted
        return counts

    @cached_property
    def correction(self) -> Floats:
        return self.clusters_by_stratum / np.maximum(self.clusters_by_stratum - 1, 1)

    @cached_property
    def _cluster_sizes(self) -> Floats:
        return np.ones(0) if self.cluster is None else np.bincount(self.cluster, self.frequency).astype(float)

    @cached_property
    def part(self) -> Integers:
        """For each row, the part that it is summed into. The strata's parts come first."""
        if self.cluster is None:
            return self.stratum
        several = self._cluster_sizes > 1
        places = np.where(several, len(self.correction) + several.cumsum() - 1, self.cluster_stratum)
        return places.astype(np.int32)[self.cluster]

    @cached_property
    def is_cluster(self) -> Flags:
        return np.arange(self.strata.shape[1]) >= len(self.correction)

    @cached_property
    def strata(self) -> sparse.csr_array:
        """Strata by parts: 1 where one holds the other."""
        clusters = self.cluster_stratum[np.flatnonzero(self._cluster_sizes > 1)]
        stratum = np.append(np.arange(len(self.correction)), clusters)
        return sparse.csr_array((np.ones(len(stratum)), (stratum, np.arange(len(stratum)))))

    @cached_property
    def factors(self) -> Floats:
        """What each part's square adds to the variance."""
        return self.correction @ self.strata * self.is_cluster

    @cached_property
    def centring(self) -> tuple[sparse.csr_array, Floats]:
        """Sums of parts, and what each one's square adds to the variance."""
        count, strata = self.clusters_by_stratum, self.strata
        factors = -1 / np.maximum(count - 1, 1) * (count > 1)
        if not (lonely := np.count_nonzero(count == 1)):
            return strata, factors
        # With m the mean of the lonely clusters, the sum of (u - g)^2 is that of u^2 - m^2 + (m - g)^2.
        mean = (count == 1) / lonely @ strata
        sums = sparse.vstack([strata, sparse.csr_array(np.array([mean, mean - 1 / count.sum()]))], format="csr")
        return sums, np.append(factors, [-lonely, lonely])

    @cached_property
    def _alone(self) -> tuple[Integers | slice, Floats]:
        """The rows whose respondents are their own clusters, and what each adds to the sum of squares."""
        rows = slice(None) if self.cluster is None else np.flatnonzero(self.part < len(self.correction))
        return rows, self.squares[rows] * self.correction[self.stratum[rows]]

    def totals(self, unit: Integers, units: int) -> Totals:
        """For totals of a value that is the same for all rows of a unit. A row whose unit is `units` is left out."""
        rows, squares = self._alone
        by_unit = (summed(unit[rows], each, units + 1)[:-1] for each in (squares, self.frequency[rows]))
        shape = (len(self.is_cluster), units + 1)
        if shape[0] * shape[1] <= 2 * len(unit):  # Counting into a small dense table spares scipy its sort.
            parts = summed(combined_code([unit, self.part], shape[::-1]), self.total, *shape[::-1])[:-1].T
        else:
            cells = self.part.astype(np.int32, copy=False), unit.astype(np.int32, copy=False)
            parts = sparse.csr_array((self.total, cells), shape=shape)[:, :-1]
        return DesignTotals(self, parts, *by_unit)


@dataclass(frozen=True, eq=False)
class DesignTotals:
    """The weighted total of each unit of rows, in each part of the design."""

    design: SampleDesign
    parts: Floats | sparse.csr_array  # parts by units
    squares: Floats  # For each unit, from its respondents who are their own clusters,
    alone: Floats  # and how many those are.

    @cached_property
    def weights(self) -> Floats:
        return self.parts.sum(axis=0)

    def of_means(self, cell: Integers, cell_weights: Floats) -> "DesignTotals":
        return self

    def variances(self, values: Floats, domain: Integers, domains: int) -> Floats:
        totals, (sums, factors) = self._by_domain(values, domain, domains), self.design.centring
        alone = np.bincount(domain, self.squares * values**2, domains)
        return np.maximum(alone + self.design.factors @ totals**2 + factors @ (sums @ totals) ** 2, 0)

    def domain_covariance(self, values: Floats, domain: Integers, domains: int) -> Floats:
        totals, (sums, factors) = self._by_domain(values, domain, domains), self.design.centring
        if isinstance(totals, sparse.csr_array) and 20 * totals.nnz > math.prod(
            totals.shape
        ):  # As where clusters return in every wave.
            totals = totals.toarray()
        alone, of_sums = np.bincount(domain, self.squares * values**2, domains), sums @ totals
        return np.diag(alone) + (totals.T * self.design.factors @ totals + of_sums.T * factors @ of_sums)

    def batches(self, features: int) -> Iterator[Batch]:
        """The parts, few enough at a time for their totals of so many `features` to be held."""
        parts, most = sparse.csr_array(self.parts), min(_PARTS_AT_ONCE, _TOTALS_AT_ONCE // features + 1)
        batch = parts.indptr[:-1] // _ENTRIES_AT_ONCE + np.arange(parts.shape[0]) // most
        for first, end in pairwise([0, *np.flatnonzero(np.diff(batch)) + 1, len(batch)]):
            own = slice(parts.indptr[first], parts.indptr[end])
            yield Batch(parts.indices[own], parts.data[own], parts.indptr[first : end + 1] - own.start)

    def covariance(self, squares: Floats, of_parts: Iterable[Floats]) -> Floats:
        """Of the weighted total of a vector z, from the sum of self.squares * z z' and each batch's P z.

        It overwrites both.
        """
        (sums, factors), own_factors, covariance = self.design.centring, self.design.factors, squares
        of_sums, end = np.zeros((len(factors), len(squares))), 0
        for totals in of_parts:
            first, end = end, end + len(totals)
            of_sums += sums[:, first:end] @ totals
            totals *= np.sqrt(own_factors[first:end, None])
            covariance += gram(totals)
        covariance += product(of_sums.T * factors, of_sums)
        return covariance

    def clusters_and_strata(self, domain: Integers, domains: int) -> tuple[Floats, Floats]:
        present = self._by_domain(np.ones(len(domain)), domain, domains) > 0
        clusters = np.bincount(domain, self.alone, domains) + self.design.is_cluster.astype(float) @ present
        return clusters, (self.design.strata @ present > 0).sum(axis=0).astype(float)

    def _by_domain(self, values: Floats, domain: Integers, domains: int) -> Any:
        """Parts by domains, and sparse if the parts are."""
        starts = np.arange(len(values) + 1, dtype=np.int32)
        return (sparse.csc_array((values, domain.astype(np.int32), starts), (domains, len(values))) @ self.parts.T).T
