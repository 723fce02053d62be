"""SAS, SPSS and Stata files, which bring their own header, types and value labels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyreadstat

from engine.reading.formats.cells import RawColumn, text_of
from engine.reading.formats.contents import Contents, damaged
from engine.reading.formats.decoding import detect_encoding
from engine.text.shapes import Texts
from engine.timing.declared_formats import clock_text, declared_seconds, is_clock_format
from engine.work import Work

_UNREADABLE = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError)
_XPORT_RECORD_BYTES = 80
_CELLS_AT_ONCE = 25_000_000  # pyreadstat makes an object of 32 bytes of each.


class PackageFile:
    """With `most_rows`, it is read only that far."""

    def __init__(self, contents: Contents, encoding: str | None, most_rows: int | None, work: Work) -> None:
        self._contents, self._encoding, self.most_rows = contents, encoding, most_rows
        # A transport file does not say what its text is in. Latin-1 hands over the bytes, to be decoded afterwards.
        self._undeclared = contents.format == "xport" and encoding is None
        if contents.format == "xport" and not contents.gzipped and contents.size % _XPORT_RECORD_BYTES:
            raise damaged("it ends in the middle of a record")
        _, about = self._read(work, metadataonly=True, **({"user_missing": True} if contents.format == "sav" else {}))
        self.header: tuple[str, ...] = tuple(about.column_names)
        self.row_count: int = about.number_rows or contents.size // (8 * len(self.header) or 1)  # xpt states none.
        self.captions: dict[str, str] = {name: text or "" for name, text in about.column_names_to_labels.items()}
        self._missing, self._labels = about.missing_ranges, about.variable_value_labels
        if contents.format == "sas7bdat":
            self._labels = self._catalogue_labels(about.variable_to_label)

    def _read(self, work: Work, **options: Any) -> tuple[dict[str, Any], Any]:
        read = getattr(pyreadstat, f"read_{self._contents.format}")
        encoding = "latin1" if self._undeclared else self._encoding
        with self._contents.open(work, *_UNREADABLE) as stream:
            return read(stream, output_format="dict", encoding=encoding, **options)

    def _catalogue_labels(self, formats: dict[str, str]) -> dict[str, Any]:
        """SAS keeps value labels in a file of their own, beside the data."""
        path = self._contents.path
        for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            with suppress(*_UNREADABLE):
                labels = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
                return {name: labels[form] for name, form in formats.items() if form in labels}
        return {}

    def columns(self, names: Sequence[str], work: Work) -> Iterator[RawColumn]:
        rows = self.most_rows or 0
        at_once = _CELLS_AT_ONCE // max(1, rows or self.row_count) + 1
        for batch in (list(names[start : start + at_once]) for start in range(0, len(names), at_once)):
            columns, about = self._read(work, usecols=batch, row_limit=rows, disable_datetime_conversion=True)
            for name in batch:
                cells = self._column(columns.pop(name), about.original_variable_types.get(name) or "")
                spans = (dict.fromkeys(map(text_of, each.values())) for each in self._missing.get(name, ()))
                missing = tuple(filter(None, map(" to ".join, spans)))
                yield replace(cells, labels=self._labels.get(name, {}), missing=missing)

    def _column(self, values: Sequence[Any], form: str) -> RawColumn:
        if isinstance(next((value for value in values if value is not None), 0), str):
            return self._decoded(RawColumn.of(values))
        numbers = np.fromiter(values, float, len(values))
        seconds = declared_seconds(numbers, form, self._contents.format)
        if seconds is None and is_clock_format(form):
            return RawColumn.of([clock_text(number, form) for number in numbers.tolist()])
        return RawColumn.of_numbers(numbers if seconds is None else seconds, seconds is not None)

    def _decoded(self, cells: RawColumn) -> RawColumn:
        data = [text.encode("latin1") for text in cells.texts.array.to_pylist()] if self._undeclared else []
        if all(map(bytes.isascii, data)):
            return cells
        encoding = detect_encoding(b"\n".join(data))
        return RawColumn(Texts([text.decode(encoding) for text in data]), cells.codes)
