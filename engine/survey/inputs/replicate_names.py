"""Finds replicate weights by their names: one prefix, and then 1, 2, 3 and so on. Light: it needs no pandas."""

import re
from collections import defaultdict
from collections.abc import Iterable

from engine.common.problems import InputError
from engine.recipe.survey import ReplicateMethod, ReplicateWeights
from engine.text.names import name_key
from engine.text.phrases import quoted

METHODS: dict[ReplicateMethod, str] = {
    "jackknife": "jackknife",
    "paired_jackknife": "paired jackknife",
    "brr": "balanced repeated replication",
    "fay": "Fay's",
    "bootstrap": "bootstrap",
    "successive_difference": "successive-difference",
}
FEWEST_REPLICATES = 4
_FEWEST_PROPOSED = 15  # Fewer numbered columns are more likely a question's items.
_NUMBERED = re.compile(r"(.*\D)(\d+)")
_OF_WEIGHTS = re.compile(r"rep|wt|wgt|weight|rakedw|bsw|brr|jk|boot")
_NAMED: tuple[tuple[str, ReplicateMethod], ...] = (
    ("finwt|jk|jack", "jackknife"),  # HINTS
    ("rakedw", "paired_jackknife"),  # CHIS
    ("fay", "fay"),
    ("brr", "brr"),
    ("boot|bsw", "bootstrap"),
)
_CENSUS_COUNTS, _MANY = (80, 160), 200  # The ACS's and the CPS's; and more than any method but the bootstrap makes.


def numbered_sets(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """By prefix, and then by number. A number 0 is the full weight, and is left out."""
    spellings: dict[str, str] = {}
    sets: dict[str, dict[int, str]] = defaultdict(dict)
    for name in names:
        if (found := _NUMBERED.fullmatch(name.strip())) and int(found[2]):
            sets[spellings.setdefault(name_key(found[1]), found[1])][int(found[2])] = name
    return sets


def replicate_columns(prefix: str, names: Iterable[str]) -> list[str]:
    found = next((each for own, each in numbered_sets(names).items() if name_key(own) == name_key(prefix)), {})
    if len(found) < FEWEST_REPLICATES:
        message = (
            f'There are no replicate weights named "{prefix}1", "{prefix}2" and so on: at least {FEWEST_REPLICATES} '
            "are needed. Give the part that their names share, before the number."
        )
        raise InputError("no_replicates", message, "survey.replicates")
    if lacking := [f"{prefix}{number}" for number in range(1, min(max(found), 10_000)) if number not in found]:
        message = (
            f'The replicate weights run to "{found[max(found)]}", but the data lack {quoted(lacking)}. The errors '
            "would be wrong without the whole set. Export the data again with all of them."
        )
        raise InputError("missing_replicate", message, "survey.replicates")
    return [found[number] for number in sorted(found)]


def likely_replicates(names: Iterable[str]) -> list[ReplicateWeights]:
    """Each set whose name suggests weights, with the method that its name, or else its size, suggests."""
    likely = []
    for prefix, found in numbered_sets(names).items():
        if len(found) >= _FEWEST_PROPOSED and _OF_WEIGHTS.search(prefix.lower()):
            usual: ReplicateMethod = "bootstrap" if len(found) >= _MANY else "jackknife"
            usual = "successive_difference" if len(found) in _CENSUS_COUNTS else usual
            method = next((method for pattern, method in _NAMED if re.search(pattern, prefix.lower())), usual)
            likely.append(ReplicateWeights(prefix, method))
    return likely


def full_weight(prefix: str, names: Iterable[str]) -> str | None:
    """The column that is named as the replicates are, with a 0 or with no number."""
    return next((name for name in names if name_key(name).rstrip("0") == name_key(prefix)), None)
