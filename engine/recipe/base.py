"""What every part of a recipe shares."""

from typing import Annotated

import msgspec

# A category as the file holds it. A number matches the same number written as text.
Level = str | int | float | bool
Count = Annotated[int, msgspec.Meta(ge=0)]
Replicates = Annotated[int, msgspec.Meta(ge=0, le=100_000)]
BasisSize = Annotated[int, msgspec.Meta(ge=4, le=200)]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Change one with `msgspec.structs.replace`."""


class TimeParts(Record, frozen=True):
    """Time held in a year column and one other. `week` is ISO's; `epi_week` starts on Sunday (MMWR)."""

    year: str
    month: str | None = None
    quarter: str | None = None
    week: str | None = None
    epi_week: str | None = None
    third: str | None = None
    half: str | None = None


Time = str | TimeParts


def time_columns(time: Time) -> tuple[str, ...]:
    return (time,) if isinstance(time, str) else tuple(filter(None, msgspec.structs.astuple(time)))
