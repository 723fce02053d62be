"""How the terms' coefficients move each market's log mean. Arrays are periods by markets.

A term's own effect is d = x (b + deviation[market] direction), so a market's deviation scales the common response.
Channels that run together may add their extra counts or multiply them, and a last coefficient, k, lets the data say:

    log ratio = (1 - k) log(1 + sum of (exp(d) - 1)) + k (sum of d)

Policies and controls always multiply. The coefficients are the terms', then k, and then the deviations.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.campaign.markets.inputs.panel import Panel
from engine.campaign.model.design import Term
from engine.common.arrays import Floats, Integers
from engine.common.problems import InputError

_MOST_DEVIATIONS = 2_000
_LEAST_RATIO = 0.05  # Effects that add could otherwise take away more than all of the counts.


@dataclass(frozen=True, eq=False)
class Piece:
    """A term's place among the coefficients: its own `columns`, and the `deviations` of the `markets` that had it."""

    term: Term
    values: Floats  # periods by markets by columns
    is_channel: bool
    columns: Integers
    markets: Integers
    deviations: Integers
    direction: Floats

    def effect(self, values: Floats, coefficients: Floats) -> Floats:
        """With these columns in place of its own. It has a last axis of draws if the coefficients have."""
        effect: Floats = values @ coefficients[self.columns]
        along = (values @ self.direction)[:, self.markets]
        effect[:, self.markets] += np.einsum("tm,m...->tm...", along, coefficients[self.deviations])
        return effect


@dataclass(frozen=True, eq=False)
class Effects:
    """Each term's own effect by its name, their joint log ratio, and its derivatives in each of those and in k."""

    own: Mapping[str, Floats]
    log_ratio: Floats
    slopes: Mapping[str, Floats]
    overlap: Floats

    @classmethod
    def of(cls, pieces: Sequence[Piece], coefficients: Floats, own: Mapping[str, Floats] | None = None) -> "Effects":
        own = own or {piece.term.name: piece.effect(piece.values, coefficients) for piece in pieces}
        summed, synergy = np.sum(list(own.values()), axis=0), coefficients[synergy_column(pieces)]
        slopes = dict.fromkeys(own, np.ones(summed.shape))
        channels = [piece.term.name for piece in pieces if piece.is_channel]
        if len(channels) < 2:
            return cls(own, summed, slopes, np.zeros(summed.shape))
        ratios = {name: np.exp(own[name].clip(-30, 30)) for name in channels}
        added = np.maximum(1 + sum(ratio - 1 for ratio in ratios.values()), _LEAST_RATIO)
        overlap = sum(own[name] for name in channels) - np.log(added)
        slopes |= {name: synergy + (1 - synergy) * ratio / added for name, ratio in ratios.items()}
        return cls(own, summed - (1 - synergy) * overlap, slopes, overlap)

    def linear(self, pieces: Sequence[Piece], coefficients: Floats) -> Floats:
        """The derivatives times these coefficients, with a last axis of draws if they have one."""
        total = np.multiply.outer(self.overlap, coefficients[synergy_column(pieces)])
        for piece in pieces:
            total += np.einsum(
                "tm,tm...->tm...", self.slopes[piece.term.name], piece.effect(piece.values, coefficients)
            )
        return total


def synergy_column(pieces: Sequence[Piece]) -> int:
    return int(pieces[-1].columns[-1]) + 1


def pieces_of(panel: Panel, terms: Sequence[Term]) -> list[Piece]:
    pieces, column, deviation = [], 0, sum(term.values.shape[1] for term in terms) + 1
    for term in terms:
        values = term.values.reshape(*panel.counts.shape, -1)
        markets, width = np.flatnonzero(values.any(axis=(0, 2))), values.shape[2]
        is_channel = term.part == "exposure" and term.exposure in panel.channels
        markets = markets[:0] if term.part == "demand" else markets
        places = column + np.arange(width), markets, deviation + np.arange(len(markets))
        pieces.append(Piece(term, values, is_channel, *places, direction=np.zeros(width)))
        column, deviation = column + width, deviation + len(markets)
    if (pairs := sum(len(piece.markets) for piece in pieces)) > _MOST_DEVIATIONS:
        raise InputError(
            "too_large",
            f"There are {pairs:,} pairs of a market and an activity or control, and at most {_MOST_DEVIATIONS:,} can "
            "be fitted. Use fewer activities, or merge small markets on the Prepare page.",
            "counts.markets",
        )
    return pieces
