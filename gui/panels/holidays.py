"""Choosing whose public holidays apply, such as "SE" or "AU-VIC"."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from shiboken6 import isValid

from engine.campaign.inputs.holidays import countries, regions
from engine.work import Work
from gui.panels.context import Context
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice
from gui.worker import Worker

_CHANNEL = "holidays"
_Places = dict[Any, str]


def _list_places(country: str | None, work: Work) -> tuple[_Places, _Places]:
    """Every country, and the regions of one. On the worker, since the holidays package is slow to import."""
    names = countries()
    inside = regions(country) if country in names else {}
    return (
        dict(sorted(names.items(), key=lambda pair: pair[1])),
        {f"{country}-{code}": name for code, name in inside.items()},
    )


class Holidays(Editor):
    def __init__(self, worker: Worker) -> None:
        self._country = Choice(lambda _: {None: "None", **self._countries})
        super().__init__(self._country)
        self._worker = worker
        self._countries: _Places = {}
        self._regions: dict[str | None, _Places] = {}
        self._region = Choice(self._region_options)
        self.stack.addWidget(self._region)
        self._country.edited.connect(self.edited)
        self._region.edited.connect(self.edited)

    def explain(self, name: str, explanation: str) -> None:
        self._country.explain(name, explanation)
        self._region.explain(f"{name}: region", explanation)

    def refresh(self) -> None:
        country = self._country_code()
        self._country.show_value(country, self.context)
        self._region.show_value(self.value, self.context)
        self._region.setVisible(self._region.box.count() > 1)

        def take(places: tuple[_Places, _Places]) -> None:
            self._countries, self._regions[country] = places
            if isValid(self):  # The panel may have been replaced meanwhile.
                self.show_value(self.value, self.context)

        if country not in self._regions:
            self._worker.submit(partial(_list_places, country), take, label="Listing countries", channel=_CHANNEL)

    def _country_code(self) -> str | None:
        return self.value.partition("-")[0] if self.value else None

    def _region_options(self, context: Context) -> Mapping[Any, str]:
        country = self._country_code()
        return {country: "National holidays only", **self._regions.get(country, {})}
