"""Parquet files, which bring their own header and types."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from engine.reading.formats.cells import EXACT_WHOLE_NUMBERS, RawColumn
from engine.reading.formats.contents import Contents, damaged
from engine.reading.formats.limits import check_unpacked_size, refuse_over
from engine.work import Work


class ParquetFile:
    def __init__(self, contents: Contents, most_rows: int | None, work: Work) -> None:
        self._contents, self._most_rows = contents, most_rows
        self.value_labels: dict[str, Any] = {}
        self.notes: dict[str, Any] = {}
        with self._open(work) as file:
            refuse_over(file.metadata.num_rows, contents.limits.records, "rows")
            check_unpacked_size(
                2 * file.metadata.num_rows * file.metadata.num_columns, contents.packed_size
            )  # As text.
            self.header = tuple(field.name for field in file.schema_arrow if not pa.types.is_nested(field.type))

    @contextmanager
    def _open(self, work: Work) -> Iterator[Any]:
        with self._contents.open(work) as stream:
            try:
                yield parquet.ParquetFile(stream, pre_buffer=False)
            except pa.ArrowException as error:
                raise damaged(error) from error

    def columns(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        with self._open(work) as file:
            for name in names:
                values = file.read([name], use_threads=False)[0][: self._most_rows].combine_chunks()
                numeric = pa.types.is_floating(values.type) or pa.types.is_integer(values.type)
                numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) if numeric else None
                if numbers is not None and not (abs(numbers) >= EXACT_WHOLE_NUMBERS).any():
                    yield name, RawColumn.of_numbers(numbers)
                else:
                    yield name, RawColumn.of_texts(values.cast(pa.large_string()).fill_null(""))
