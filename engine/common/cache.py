"""Remembers each stage's latest answers, so that a change redoes only the stages after it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class Cache:
    def __init__(self) -> None:
        self._stages: dict[str, list[dict[bytes, Any]]] = defaultdict(list)  # A shelf for each part.
        self._part, self._parts = 0, 1

    @contextmanager
    def for_part(self, part: int, parts: int) -> Iterator[None]:
        """Each part of a repeated analysis holds its own answers, and may use those of the others."""
        self._part, self._parts = part, parts
        try:
            yield
        finally:
            self._part, self._parts = 0, 1

    def get(self, stage: str, key: object, compute: Callable[[], T], keep: int = 1) -> T:
        """`key` is whatever the answer depends on, as recipe records or plain values. The last `keep` are held."""
        shelves, encoded = self._stages[stage], msgspec.json.encode(key)
        del shelves[self._parts :]
        shelves += [{} for _ in range(self._parts - len(shelves))]
        answers, found = shelves[self._part], [shelf[encoded] for shelf in shelves if encoded in shelf]
        answers.pop(encoded, None)
        while len(answers) >= keep:  # Freed first, so that two large answers are never held at once.
            del answers[next(iter(answers))]
        answer: T = found[0] if found else compute()
        answers[encoded] = answer
        return answer

    def clear(self) -> None:
        self._stages.clear()
