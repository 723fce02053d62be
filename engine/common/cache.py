"""Remembers each stage's latest answers, so that a change redoes only the stages after it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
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
        shelves, encoded = self._shelves(stage), msgspec.json.encode(key)
        answers, found = shelves[self._part], [shelf[encoded] for shelf in shelves if encoded in shelf]
        answers.pop(encoded, None)
        while len(answers) >= keep:  # Freed first, so that two large answers are never held at once.
            del answers[next(iter(answers))]
        answer: T = found[0] if found else compute()
        answers[encoded] = answer
        return answer

    def each(self, stage: str, keys: Mapping[str, object], compute: Callable[[list[str]], Iterable[T]]) -> dict[str, T]:
        """An answer for each name, on a key of its own. Only these are held, and `compute` gets the new names."""
        shelves, encoded = self._shelves(stage), {name: msgspec.json.encode((name, key)) for name, key in keys.items()}
        answers = {key: shelf[key] for shelf in shelves for key in encoded.values() if key in shelf}
        shelves[self._part] = answers
        missing = [name for name, key in encoded.items() if key not in answers]
        answers.update(zip(map(encoded.__getitem__, missing), compute(missing), strict=True))
        return {name: answers[key] for name, key in encoded.items()}

    def clear(self) -> None:
        self._stages.clear()

    def _shelves(self, stage: str) -> list[dict[bytes, Any]]:
        shelves = self._stages[stage]
        del shelves[self._parts :]
        shelves += [{} for _ in range(self._parts - len(shelves))]
        return shelves
