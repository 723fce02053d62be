"""Finds the lines in a block of text, and those that may not be plain data, without splitting any into cells.

pandas pads a short line and, when asked for only some columns, overlooks a long one. So the cells of every line are
counted here. Each kind of byte is a mask with one bit a byte, which makes that several times quicker than parsing.
"""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Flags, Integers
from engine.text.vocabulary import TOTALS

Bits = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
_ONE = np.uint64(1)
_LOWER_CASE = np.uint64(0x2020202020)
_FIVE_BYTES = np.uint64(0xFFFFFFFFFF)
_TOTAL_OPENINGS = [word[:5].encode() for word in TOTALS[:4]]
_CACHED_BYTES = 1 << 18  # Masks are made in pieces that stay in the processor's cache.
_FEW = 30  # More such lines in a block are ordinary data.


def _places(bits: Bits) -> Integers:
    words = np.flatnonzero(bits != 0)
    found = np.flatnonzero(np.unpackbits(bits.take(words).view(np.uint8), bitorder="little").view(bool))
    return words.take(found >> 6) << 6 | found & 63


def _after(bits: Bits) -> Bits:
    """The bytes that follow those in `bits`."""
    shifted = bits << _ONE
    shifted[1:] |= bits[:-1] >> np.uint64(63)
    return shifted


def _inside(quotes: Bits) -> Bits:
    """From each opening quote up to its closing one: a running exclusive-or."""
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << np.uint64(shift)
    inside[1:] ^= -(np.cumsum(inside[:-1] >> np.uint64(63)) & _ONE)
    return inside


class Lines:
    """`starts` and `ends` cover the whole lines of `block`; `ends` are the places of their line feeds."""

    def __init__(self, block: bytes, separator: str) -> None:
        self.block, self._separator = block, ord(separator)
        self._bytes = np.frombuffer(block, np.uint8)
        self._separators = self._mask(self._separator)
        self._feeds = self._mask(ord("\n"))
        self.ends = _places(self._feeds)
        self._quotes = self._mask(ord('"')) if b'"' in block else np.zeros_like(self._feeds)
        self.has_stray_quote = self.has_spaced_quote = False
        if self._quotes.any():
            inside = _inside(self._quotes)
            misplaced = self._quotes & inside & ~_after(self._separators | self._feeds | self._quotes)
            misplaced[0] &= ~_ONE
            if misplaced.any():
                self.has_stray_quote = bool((misplaced & ~_after(self._mask(ord(" ")))).any())
                self.has_spaced_quote = True
            self._separators &= ~inside
            self.ends = self.ends[inside[self.ends >> 6] >> (self.ends & 63).astype(np.uint64) & _ONE == 0]
        self.starts = np.append(0, self.ends + 1)[:-1]

    def _where(self, test: Callable[[Bytes], Flags]) -> Bits:
        packed = np.zeros(len(self._bytes) // 64 * 8 + 8, np.uint8)
        for at in range(0, len(self._bytes), _CACHED_BYTES):
            piece = self._bytes[at : at + _CACHED_BYTES]
            packed[at // 8 : (at + len(piece) + 7) // 8] = np.packbits(test(piece), bitorder="little")
        return packed.view(np.uint64)

    def _mask(self, byte: int) -> Bits:
        return self._where(lambda piece: piece == byte)

    @cached_property
    def _running_separators(self) -> Integers:
        return np.cumsum(np.bitwise_count(self._separators), dtype=np.int32)

    def _separators_before(self, places: Integers) -> Integers:
        word = places >> 6
        later = np.bitwise_count(self._separators[word] >> (places & 63).astype(np.uint64))
        return self._running_separators[word] - later

    def has_bare_return(self) -> bool:
        if b"\r" not in self.block:
            return False
        bare = _after(self._mask(ord("\r"))) & ~self._feeds
        # The line feed of a return at the very end may open the next block.
        return int(np.bitwise_count(bare).sum()) > self.block.endswith(b"\r")

    def has_leading_zero(self) -> bool:
        edges = self._separators | self._feeds | self._quotes
        opening = _after(edges)
        opening[0] |= _ONE
        following = _after(opening & self._mask(ord("0"))) & ~edges
        return bool(following.any() and (following & self._where(lambda piece: piece - ord("0") < 10)).any())

    def unusual(self, widths: Collection[int], header: bytes) -> Flags:
        """Lines with another number of cells, nearly blank ones, and possible headers and totals.

        `header` is how a repeated header would start, in up to eight bytes.
        """
        before_end = self._separators_before(self.ends)
        separators = np.diff(before_end, prepend=0)
        unusual: Flags = np.logical_and.reduce([separators != width - 1 for width in widths])
        for lines in self._nearly_blank(before_end, separators), self._opening_oddly(header), self._mentioning_total():
            unusual[lines] = True
        return unusual

    def _nearly_blank(self, before_end: Integers, separators: Integers) -> Integers:
        """Blank lines, and those with only their first cell filled, unless they are too common to be titles."""
        stops = self.ends - (self._bytes.take(self.ends - 1) == ord("\r")) if b"\r" in self.block else self.ends
        lines = np.flatnonzero((self._bytes.take(stops - 1) == self._separator) | (stops == self.starts))
        first_stops = stops[lines] - separators[lines]
        bare = before_end[lines] - self._separators_before(first_stops) == separators[lines]
        blank = first_stops == self.starts[lines]
        return lines[blank if np.count_nonzero(bare & ~blank) > _FEW + len(stops) / 20 else bare]

    def _opening_oddly(self, header: bytes) -> Integers:
        """As the header or a total does, or with a letter where nearly all lines have a digit."""
        first = self._bytes.take(self.starts)
        lead = first
        if (shifted := (first == ord('"')) | (first == self._separator)).any():
            lead = self._bytes.take(self.starts + shifted)
        worded = (lead | 32) - ord("a") < 26
        out_of_place = np.count_nonzero(worded) <= min(_FEW, np.count_nonzero(lead - ord("0") < 10) / 10)
        lines = np.flatnonzero(worded | (first == (header or b"?")[0]))
        block = self.block.ljust(8)
        words = np.ndarray(len(block) - 7, "<u8", block, strides=(1,))  # The eight bytes from each place on.
        found = words[np.minimum(self.starts[lines], len(words) - 1)]
        matches = found & np.uint64(256 ** len(header) - 1) == int.from_bytes(header or b"?", "little")
        found[shifted[lines]] >>= np.uint64(8)
        found = found & _FIVE_BYTES | _LOWER_CASE
        for opening in _TOTAL_OPENINGS:
            matches |= found == int.from_bytes(opening, "little")
        return lines[matches | (worded[lines] & out_of_place)]

    def _mentioning_total(self) -> Integers:
        """As in "North total". If many do, it is a category, unless a blank cell follows."""
        places = list(islice(self._find(b"otal"), _FEW + 1))
        if len(places) > _FEW:
            places = list(self._find(b"otal" + bytes([self._separator] * 2)))
        lines = np.searchsorted(self.ends, np.array(places, int))
        return lines[lines < len(self.ends)]

    def _find(self, word: bytes) -> Iterator[int]:
        for spelling in (word, word.upper()):
            at = -1 if spelling[1] in self.block else len(self.block)  # One letter is ruled out far sooner.
            while (at := self.block.find(spelling, at + 1)) >= 0:
                yield at
