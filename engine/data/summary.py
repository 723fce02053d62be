"""What the window knows of a column. Light: it needs no pandas."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.recipe.steps import Period
from engine.text.phrases import listed

ColumnKind = Literal["number", "date", "text"]

MOST_LEVELS = 200


@dataclass(frozen=True)
class ColumnSummary:
    """Counts are of the rows that the filters keep. `minimum` and `maximum` are numbers, or ISO dates."""

    name: str
    kind: ColumnKind
    categorical: bool = False  # Text with few values, or codes such as 1, 2, 3.
    missing: int = 0
    distinct: int = 0
    minimum: float | str | None = None
    maximum: float | str | None = None
    levels: Mapping[str, int] = field(default_factory=dict)  # In order. Empty past MOST_LEVELS.
    rows: int = 0
    suppressed: int = 0  # Among the missing.
    gaps: Mapping[str, int] = field(default_factory=dict)  # The missing that can be labelled: blanks, and "<1".
    mean: float | None = None
    whole: bool = False  # Every value is a whole number.
    period: Period | None = None  # What a column of dates steps by.
    scattered: bool = False  # Dates that come as calls do, and not a fixed number to each period.
    codes: Mapping[str, str] = field(default_factory=dict)  # The code behind each level that a file has labelled.
    likely_missing: Mapping[str, int] = field(default_factory=dict)  # Only ever a suggestion.
    likely_zero: tuple[str, ...] = ()  # As 88 is among days of illness.
    sampled: bool = False  # From the first rows of each file alone.

    def suspect_codes(self) -> str:
        """A sentence on the numbers that may be codes and not amounts. Empty if there are none."""
        suspects = {"missing": self.likely_missing if self.kind == "number" else (), "zero": self.likely_zero}
        parts = [f"{listed(codes)}, which may mean {meaning}" for meaning, codes in suspects.items() if codes]
        return f'"{self.name}" holds {", and ".join(parts)}.' if parts else ""
