"""Many texts, judged a shape at a time.

A text's shape has each digit turned to 9, but for a leading zero. A million weights or time stamps have only a few
shapes, so a rule written in Python need only see one example of each.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.common.arrays import Flags, Floats, Integers
from engine.text.names import tidy

_FEW = 12  # So few are as quickly judged one by one.
_NINES = bytes.maketrans(b"012345678", b"9" * 9)


class Texts:
    """They may repeat. Those that are handed out one by one are tidied."""

    def __init__(self, texts: "Sequence[str] | pa.Array") -> None:
        self.array = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.large_string())
        self.numbers: dict[str, Floats] = {}  # By decimal mark, once they are parsed.

    def __len__(self) -> int:
        return len(self.array)

    def at(self, places: Integers | Sequence[int] | None = None) -> list[str]:
        return list(map(tidy, (self.array if places is None else self.array.take(places)).to_pylist()))

    def take(self, places: Integers) -> "Texts":
        """`places` may be in any order. A run of them, as under a header, is not copied."""
        run = len(places) and places[-1] - places[0] == len(places) - 1 and (places[1:] > places[:-1]).all()
        taken = Texts(self.array[places[0] : places[-1] + 1] if run else self.array.take(places))
        if "shapes" in vars(self):
            shapes = self.shapes[places[0] : places[-1] + 1] if run else self.shapes.take(places)
            taken.shapes = (np.cumsum(np.bincount(shapes) > 0, dtype=np.int32) - 1).take(shapes)
        return taken

    def buffers(self) -> tuple[Integers, NDArray[np.uint8]]:
        """Where each text starts and the last one ends, and their bytes."""
        _, offsets, data = self.array.buffers()
        edges = np.frombuffer(offsets, np.int64)[self.array.offset :][: len(self) + 1]
        return edges, np.frombuffer(data or b"", np.uint8)

    @cached_property
    def shapes(self) -> Integers:
        """A number from 0 for each text's shape."""
        if len(self) < _FEW:
            return np.arange(len(self))
        edges, data = self.buffers()
        shaped = np.frombuffer(bytearray(data).translate(_NINES), np.uint8)
        starts = edges[:-1][edges[:-1] < len(data) - 1]
        starts = starts + (shaped[starts] != ord("9"))  # Past a sign.
        shaped[starts[data[starts] == ord("0")]] = ord("0")
        shapes = pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(edges), pa.py_buffer(shaped))
        return shapes.dictionary_encode().indices.to_numpy()

    @cached_property
    def examples(self) -> list[str]:
        """One text of each shape."""
        places = np.zeros(self.shapes.max(initial=-1) + 1, np.intp)
        places[self.shapes] = np.arange(len(self))
        return self.at(places)

    def places_by_shape(self) -> list[Integers]:
        order = np.argsort(self.shapes.astype(np.min_scalar_type(len(self.examples))), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.shapes))[:-1])

    def by_shape(self, rule: Callable[[str], Any], dtype: Any = bool) -> NDArray[Any]:
        """For each text, what the rule says of its shape's example."""
        return np.array([rule(example) for example in self.examples], dtype).take(self.shapes)

    def matching(self, pattern: str) -> Flags:
        return pc.match_substring_regex(self.array, pattern, ignore_case=True).to_numpy(zero_copy_only=False)
