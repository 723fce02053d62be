"""SAS, SPSS and Stata files, which bring their own header, types and value labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyreadstat

from engine.common.problems import Note
from engine.reading.formats.cells import RawColumn, as_cell, text_of
from engine.reading.formats.contents import Contents, damaged
from engine.reading.formats.decoding import detect_encoding
from engine.reading.formats.limits import refuse_over
from engine.text.phrases import listed
from engine.text.shapes import Texts
from engine.timing.declared_formats import clock_text, declared_seconds, is_clock_format
from engine.work import Work

_XPORT_RECORD_BYTES = 80
_ROWS_AT_ONCE = 100_000
_CELLS_AT_ONCE = 25_000_000  # pyreadstat makes an object of 32 bytes of each.


def _declared_missing(missing_ranges: Mapping[str, Sequence[Mapping[str, Any]]]) -> Iterator[tuple[str, Note]]:
    for name, ranges in missing_ranges.items():
        ends = (dict.fromkeys(text_of(as_cell(each[end])) for end in ("lo", "hi")) for each in ranges)
        if codes := list(filter(None, map(" to ".join, ends))):
            yield name, Note("declared_missing", f'In "{name}", the file declares {listed(codes)} as missing.')


class PackageFile:
    """With `most_rows`, it is read only that far."""

    def __init__(self, contents: Contents, encoding: str | None, most_rows: int | None, work: Work) -> None:
        self._contents, self._encoding, self._most_rows = contents, encoding, most_rows
        # A transport file does not say what its text is in. Latin-1 hands over the bytes, to be decoded afterwards.
        self._undeclared = contents.format == "xport" and encoding is None
        if contents.format == "xport" and not contents.gzipped and contents.size % _XPORT_RECORD_BYTES:
            raise damaged("it ends in the middle of a record")
        _, about = self._read(work, metadataonly=True, **({"user_missing": True} if contents.format == "sav" else {}))
        refuse_over(len(about.column_names), contents.limits.columns, "columns")
        self.header: tuple[str, ...] = tuple(about.column_names)
        rows = about.number_rows or contents.size // (8 * len(self.header) or 1)  # xpt states none.
        refuse_over(rows, contents.limits.records, "rows")
        self._columns_at_once = _CELLS_AT_ONCE // max(1, most_rows or rows) + 1
        self.value_labels: dict[str, dict[Any, str]] = about.variable_value_labels
        self.notes = dict(_declared_missing(about.missing_ranges))

    def _read(self, work: Work, **options: Any) -> tuple[dict[str, Any], Any]:
        kind = self._contents.format
        with self._contents.open(work) as stream:
            try:
                columns, about = getattr(pyreadstat, f"read_{kind}")(
                    stream, output_format="dict", encoding="latin1" if self._undeclared else self._encoding, **options
                )
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
                raise damaged(error) from error
        if kind == "sas7bdat":
            about.variable_value_labels = self._catalogue_labels(about.variable_to_label)
        return columns, about

    def _catalogue_labels(self, formats: dict[str, str]) -> dict[str, Any]:
        """SAS keeps value labels in a file of their own, beside the data."""
        path = self._contents.path
        for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            with suppress(pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
                labels = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
                return {name: labels[form] for name, form in formats.items() if form in labels}
        return {}

    def columns(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        options = {"row_limit": self._most_rows or 0, "disable_datetime_conversion": True}
        for start in range(0, len(names), self._columns_at_once):
            columns, about = self._read(work, usecols=list(names[start:][: self._columns_at_once]), **options)
            for name in names[start:][: self._columns_at_once]:
                yield name, self._column(columns.pop(name), about.original_variable_types.get(name) or "")

    def _column(self, values: Sequence[Any], form: str) -> RawColumn:
        refuse_over(len(values), self._contents.limits.records, "rows")
        if isinstance(next((value for value in values if value is not None), 0), str):
            steps = range(0, len(values), _ROWS_AT_ONCE)
            return RawColumn.joined([self._texts(values[at : at + _ROWS_AT_ONCE]) for at in steps])
        numbers = np.fromiter(values, float, len(values))
        seconds = declared_seconds(numbers, form, self._contents.format)
        if seconds is None and is_clock_format(form):
            return RawColumn.of([clock_text(number, form) for number in numbers.tolist()])
        return RawColumn.of_numbers(numbers if seconds is None else seconds, seconds is not None)

    def _texts(self, values: Any) -> RawColumn:
        cells = RawColumn.of(values)
        data = [text.encode("latin1") for text in cells.texts.array.to_pylist()] if self._undeclared else []
        if all(map(bytes.isascii, data)):
            return cells
        encoding = detect_encoding(b"\n".join(data))
        return RawColumn(Texts([text.decode(encoding) for text in data]), cells.codes)
