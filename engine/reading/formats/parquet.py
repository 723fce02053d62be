"""Parquet files, which bring their own header and types."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import parquet, types

from engine.reading.formats.cells import EXACT_WHOLE_NUMBERS, RawColumn
from engine.reading.formats.contents import Contents
from engine.text.shapes import Texts
from engine.timing.years import SECOND
from engine.work import Work


class ParquetFile:
    def __init__(self, contents: Contents, most_rows: int | None, work: Work) -> None:
        self._contents, self.most_rows, self.captions = contents, most_rows, dict[str, str]()
        with contents.open(work, pa.ArrowException) as stream:
            file = parquet.ParquetFile(stream)
            self.row_count: int = file.metadata.num_rows
            plain = (field for field in file.schema_arrow if not types.is_nested(field.type))
            self.header = tuple(field.name for field in plain if "binary" not in str(field.type))

    def columns(self, names: Sequence[str], work: Work) -> Iterator[RawColumn]:
        with self._contents.open(work, pa.ArrowException) as stream:
            file = parquet.ParquetFile(stream, read_dictionary=names, pre_buffer=False)
            for name in names:
                yield _cells(file.read([name], use_threads=False)[0][: self.most_rows].combine_chunks())


def _cells(values: pa.Array) -> RawColumn:
    if types.is_timestamp(values.type):  # By the clock on the wall, as in any other file.
        times = values.to_pandas().dt.tz_localize(None).to_numpy("M8[s]")
        return RawColumn.of_numbers((times - np.datetime64(0, "s")) / SECOND, are_times=True)
    if types.is_floating(values.type) or types.is_integer(values.type) or types.is_decimal(values.type):
        numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if not (abs(numbers) >= EXACT_WHOLE_NUMBERS).any():
            return RawColumn.of_numbers(numbers)
    coded = values.dictionary_encode()
    texts = pa.concat_arrays([coded.dictionary.cast(pa.large_string()).fill_null(""), Texts([""]).array])
    return RawColumn(Texts(texts), coded.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy())
