"""Words for markets."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.campaign.markets.inputs.panel import Panel, in_words
from engine.campaign.model.targets import Target
from engine.campaign.report.wording import Wording
from engine.common.arrays import Flags
from engine.results.tables import Column
from engine.text.phrases import listed

MARKET = Column("market", "Market", "text")
_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class MarketWording(Wording):
    panel: Panel

    def subject(self, target: Target) -> str:
        """A policy with controls is named with its markets, since its percentage is of their counts alone."""
        panel, names = self.panel, list(target.names)
        if panel.bases[names[0]] == "match":
            return f"{super().subject(target)} in {self.places(panel.exposures[names[0]].reached)}"
        in_bursts = all(self.series.exposures[name].comes_in_bursts for name in names)
        whole = len(names) > 1 and names == panel.found_from("contrast", "total")
        return "the campaign" if whole and in_bursts else super().subject(target)

    def places(self, chosen: Flags) -> str:
        markets = [self.panel.markets[place] for place in np.flatnonzero(chosen)]
        if len(markets) > _MOST_NAMED:
            return f"{len(markets)} markets"
        return listed(map(in_words, markets))

    def activities(self, names: Iterable[str]) -> str:
        return listed(map(self.names.within, names), 20)
