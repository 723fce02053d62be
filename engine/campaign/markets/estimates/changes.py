"""The comparison of markets with some of its terms' columns changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.campaign.markets.model.contrast import Contrast
from engine.campaign.markets.model.effects import Effects, Piece, synergy_column
from engine.common.arrays import Floats


@dataclass(frozen=True, eq=False)
class Changed:
    """`columns` takes the place of the named terms' own. None is no dose at all."""

    contrast: Contrast
    columns: Mapping[str, Floats | None]

    @cached_property
    def effects(self) -> Effects:
        contrast, coefficients = self.contrast, self.contrast.model.coefficients
        own = dict(contrast.effects.own)
        for name, values in self.columns.items():
            own[name] = 0 * own[name] if values is None else contrast.piece(name).effect(values, coefficients)
        return Effects.of(contrast.pieces, coefficients, own)

    @property
    def difference(self) -> Floats:
        """How far the fitted log means exceed these."""
        return self.contrast.effects.log_ratio - self.effects.log_ratio

    def gradients(self, weights: Floats, by_market: bool) -> Floats:
        """Of the sums of `weights` times the difference, in each period or in each market.

        With the changed means for weights, those are the gradients of the extra counts, mean (1 - exp(-difference)).
        """
        contrast, fitted, axis = self.contrast, self.contrast.effects, int(not by_market)
        gradients = np.zeros((weights.shape[1 - axis], len(contrast.model.coefficients)))

        def add(piece: Piece, values: Floats, weights: Floats) -> None:
            own = np.vecmat(weights.T, values.swapaxes(0, 1)) if by_market else np.vecmat(weights, values)
            along = np.diag(own @ piece.direction) if by_market else weights * (values @ piece.direction)
            gradients[:, piece.columns] += own
            gradients[:, piece.deviations] += along[:, piece.markets]

        for piece in contrast.pieces:
            name = piece.term.name
            if name not in self.columns:
                if piece.is_channel:
                    add(piece, piece.values, weights * (fitted.slopes[name] - self.effects.slopes[name]))
                continue
            add(piece, piece.values, weights * fitted.slopes[name])
            if (values := self.columns[name]) is not None:
                add(piece, values, -weights * self.effects.slopes[name])
        gradients[:, synergy_column(contrast.pieces)] = (weights * (fitted.overlap - self.effects.overlap)).sum(axis)
        return gradients
