"""Remembers each stage's latest answers, so that a change redoes only the stages after it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class Cache:
    def __init__(self) -> None:
        self._stages: dict[str, dict[bytes, Any]] = defaultdict(dict)

    def get(self, stage: str, key: object, compute: Callable[[], T], keep: int = 1) -> T:
        """`key` is whatever the answer depends on, as recipe records or plain values. The last `keep` are held."""
        answers, encoded = self._stages[stage], msgspec.json.encode(key)
        if encoded in answers:
            answers[encoded] = answers.pop(encoded)
        else:
            while len(answers) >= keep:  # Freed first, so that two large answers are never held at once.
                del answers[next(iter(answers))]
            answers[encoded] = compute()
        return answers[encoded]

    def clear(self) -> None:
        self._stages.clear()
