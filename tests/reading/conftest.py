import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.reading.formats import delimited
from engine.reading.tables import read_table
from engine.recipe.reading import Reading
from engine.work import Work


class Files:
    """`source` is a path, or the text or bytes of a file to write. Further keywords are the Reading's."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, source, name="table.csv"):
        if not isinstance(source, str | bytes):
            return source
        (self.folder / name).write_bytes(source.encode() if isinstance(source, str) else source)
        return self.folder / name

    def table(self, source, use=None, **reading):
        return read_table(self.write(source), Reading(**reading), use, Work())

    def values(self, source, use=None, **reading):
        """Each column as a list, with None for missing and dates as ISO text."""

        def plain(value):
            return None if pd.isna(value) else str(value).removesuffix(" 00:00:00") if hasattr(value, "year") else value

        columns = self.table(source, use, **reading).columns
        return {name: list(map(plain, pd.Series(column.values))) for name, column in columns.items()}

    def notes(self, source, **reading):
        return " ".join(note.message for note in self.table(source, **reading).notes)

    def refusal(self, source, use=None, **reading):
        with pytest.raises(InputError) as raised:
            self.table(source, use, **reading)
        return raised.value.note


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.fixture
def as_if_large(monkeypatch):
    """Has a file of a few hundred rows parsed in several blocks."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 3000)
