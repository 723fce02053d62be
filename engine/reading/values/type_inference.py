"""Gives a column of cells its type: numbers, dates or text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from msgspec.structs import replace as changed

from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.problems import InputError, Note
from engine.reading.formats.cells import EXACT_WHOLE_NUMBERS, UNCOMPUTED, RawColumn, as_cell, kind_of, text_of
from engine.reading.source import TypedColumn, rows_phrase
from engine.reading.values.categories import categorise
from engine.reading.values.dialect import Dialect, read_numbers
from engine.recipe.reading import ColumnReading, ColumnType
from engine.text.names import tidy
from engine.text.numbers import (
    is_missing_mark,
    is_spreadsheet_error,
    is_suppression_mark,
    parse_number,
    parse_numbers,
    spell_number,
    unit_of,
)
from engine.text.phrases import counted, listed, quoted
from engine.text.shapes import Texts
from engine.text.vocabulary import says_date, says_financial
from engine.timing.date_parts import dates_from_numbers, refuse_doubtful_serials, spell_dates
from engine.timing.dates import are_years_and_months, column_dates
from engine.timing.financial_years import has_part

_PADDED = re.compile(r"0\d+")
_PROBED_TEXTS = 200


def type_column(name: str, cells: RawColumn, rows: Integers, choice: ColumnReading, dialect: Dialect) -> TypedColumn:
    typing = _Typing(name, cells, rows, dialect)
    try:
        column = typing.read(choice)
    except InputError as error:
        column = TypedColumn(typing.as_text().values, problem=error.note)
    if cells.missing:
        message = f'In "{name}", the file declares {listed(cells.missing)} as missing.'
        column.notes.append(Note("declared_missing", message))
    # SPSS often keeps the codes 1, 2, 3 as text.
    codes = (text_of(as_cell(code)) if column.type == "text" else parse_number(str(code)) for code in cells.labels)
    column.labels = {code: tidy(text) for code, text in zip(codes, cells.labels.values(), strict=True) if code == code}
    return replace(column, clues=changed(choice, date_format=choice.date_format or column.clues.date_format))


class _Typing:
    def __init__(self, name: str, cells: RawColumn, rows: Integers, dialect: Dialect) -> None:
        self._name, self._cells, self._rows, self._dialect = name, cells, rows, dialect

    @property
    def _texts(self) -> Texts:
        return self._cells.texts

    def read(self, choice: ColumnReading) -> TypedColumn:
        if (uncomputed := pc.equal(self._texts.array, UNCOMPUTED).to_numpy(zero_copy_only=False)).any():
            raise InputError(
                "uncomputed_formula",
                f'"{self._name}" has formulas that were saved without their values, on '
                f"{self._where(uncomputed)}. Open the workbook in Excel, save it, and try again.",
            )
        wanted = choice.type or ("date" if choice.date_format else None)
        probed = self._texts.at(np.arange(0, len(self._texts), len(self._texts) // _PROBED_TEXTS + 1))
        kinds = Counter(map(kind_of, probed))
        dated = self._cells.are_times or 3 * kinds["date"] > kinds["word"] + kinds["number"] + kinds["year"]
        dated &= not (says_financial(self._name) and any(map(has_part, probed)))
        column = None
        if wanted is None and not self._cells.stored_count and kinds["number"] and are_years_and_months(self._texts):
            return copy(self)._as_dates(changed(choice, date_format="year_month"), insist=False) or self.as_text()
        if wanted == "date" or (wanted is None and dated):
            column = copy(self)._as_dates(choice, insist=wanted == "date")
        if not column and self._cells.are_times:
            self._cells = self._cells.as_texts()
        if not column and (wanted == "number" or self._cells.stored_count or kinds["number"] or kinds["year"]):
            column = self._as_numbers(wanted)
        return column or self.as_text()

    def _flag(self, test: Callable[[str], object], among: Flags | bool = True) -> Flags:
        if not np.any(among):
            return np.zeros(len(self._texts), bool)
        return self._texts.by_shape(lambda text: bool(test(text))) & among

    def _count(self, flags: Flags) -> int:
        return int(self._cells.counts[flags].sum())

    def _where(self, flags: Flags) -> str:
        return rows_phrase(self._rows[self._cells.spread(flags, False)])

    def _examples(self, flags: Flags) -> str:
        return quoted(dict.fromkeys(self._texts.at(np.flatnonzero(flags)[:100])), 3)

    def _strays(self, unread: Flags) -> Flags:
        return self._flag(lambda text: kind_of(text) not in ("blank", "mark"), unread)

    def _refuse(self, strays: Flags, what: str) -> InputError:
        return InputError(
            f"not_{what}",
            f'"{self._name}" is set to hold {what}, but has {self._examples(strays)} on {self._where(strays)}. '
            "Correct the file, or change the column's type or format in the import wizard.",
        )

    def _as_numbers(self, wanted: ColumnType | None) -> TypedColumn | None:
        cells = self._cells
        words = self._flag(lambda text: kind_of(text) == "word") if len(self._texts) <= _PROBED_TEXTS else None
        if wanted != "number" and words is not None and self._count(words) > 0.9 * len(cells.codes):
            return None
        try:
            values, decimal = self._dialect.numbers(self._texts, self._name)
        except InputError:
            if wanted == "text":
                return None
            raise
        signs = sorted({unit_of(text, decimal) for text in self._texts.examples} - {""})
        if wanted != "text" and signs:
            values = self._on_one_scale(values, signs, decimal)
        unread = np.isnan(values)
        strays = self._strays(unread)
        found = cells.stored_count + self._count(~unread)
        if wanted == "number" and strays.any():
            raise self._refuse(strays, "numbers")
        if wanted != "number" and found <= self._count(strays):
            return None
        if wanted != "number" and self._are_identifiers(values):
            return self._with_strays(self._texts.at(), strays, "numbers")
        if strays.any() or wanted == "text":
            return self._as_respelled_numbers(values, strays)
        column = self._with_marks(cells.with_stored(values), unread)
        if signs:
            column.notes.append(Note("sign_dropped", f'"{self._name}" is read without its {signs[0]} sign.'))
        return column if wanted else self._serials_as_dates(column)

    def _on_one_scale(self, values: Floats, signs: list[str], decimal: str) -> Floats:
        """A workbook stores 12% as 0.12, so "12%" among bare numbers may be either 12 or 0.12."""
        signed, cells = self._flag(lambda text: unit_of(text, decimal) == signs[0]), self._cells
        bare = np.abs(cells.with_stored(np.where(signed, np.nan, values)))
        bare, percents = bare[bare > 0], np.abs(values[signed & (values != 0)])
        if signs[1:] == [] and (signs != ["%"] or not len(bare) or not len(percents)):
            return values
        gap = np.log10(np.median(percents) / np.median(bare)) if signs == ["%"] else 1
        if abs(gap - 1) < 0.25:
            raise InputError(
                "mixed_units",
                f'"{self._name}" has {self._examples(signed)} on {self._where(signed)}, and numbers on another scale '
                "or in another currency elsewhere. Write them all in the same way.",
            )
        return np.where(signed & (gap > 1), values / 100, values)

    def _are_identifiers(self, values: Floats) -> bool:
        """Such as "015438". "07" is a number, unless the column also has "7"."""
        if not (padded := self._flag(_PADDED.fullmatch)).any() and not (values >= EXACT_WHOLE_NUMBERS).any():
            return False
        bare = values[self._flag(str.isdecimal, ~padded)]
        twinned = np.isin(values[padded], bare if self._cells.numbers is None else np.append(bare, self._cells.numbers))
        long = self._flag(lambda text: len(text) > 2, padded).any() or (bare >= EXACT_WHOLE_NUMBERS).any()
        return bool(long or twinned.any())

    def _as_respelled_numbers(self, values: Floats, strays: Flags) -> TypedColumn:
        """Text, with its numbers spelled so that whoever parses them later needs no dialect."""
        texts = self._texts.at()
        for at in np.flatnonzero(~np.isnan(values) & ((values != parse_numbers(texts)) | (not strays.any()))):
            texts[at] = spell_number(values[at])
        return self._with_strays(texts, strays, "numbers")

    def _with_strays(self, texts: Sequence[str], strays: Flags, what: str) -> TypedColumn:
        column = self.as_text(["" if is_missing_mark(text) else text for text in texts])
        if 0 < self._count(strays) <= max(1, len(self._rows) // 20):
            message = f'"{self._name}" holds {what}, except on {self._where(strays)}.'
            column.notes.append(Note("stray_text", f"{message} It is read as text."))
        return column

    def _serials_as_dates(self, column: TypedColumn) -> TypedColumn:
        if not says_date(self._name):
            return column
        dates = dates_from_numbers(column.values, self._dialect.serial_offset)
        if (np.isnat(dates) != np.isnan(column.values)).any():
            return column
        refuse_doubtful_serials(self._name, column.values)
        return TypedColumn(dates, None, [Note("serial_dates", f'The numbers in "{self._name}" are read as dates.')])

    def _as_dates(self, choice: ColumnReading, insist: bool) -> TypedColumn | None:
        if not self._cells.are_times:
            self._cells = self._cells.as_texts()
        dates, order = column_dates(self._texts, self._name, choice, lambda: self._dialect.date_order)
        found = self._count(~np.isnat(dates)) + self._cells.stored_count
        if insist or found:
            numbered = np.flatnonzero(np.isnat(dates))
            dates[numbered] = dates_from_numbers(
                read_numbers(self._texts.take(numbered), "."), self._dialect.serial_offset
            )
        strays = self._strays(np.isnat(dates))
        if insist and strays.any():
            raise self._refuse(strays, "dates")
        if not insist and 2 * found <= self._count(strays | ~np.isnat(dates)) + self._cells.stored_count:
            return None
        if strays.any():
            texts = [spelled or text for text, spelled in zip(self._texts.at(), spell_dates(dates), strict=True)]
            return self._with_strays(texts, strays, "dates")
        column = self._with_marks(self._cells.with_stored(dates), np.isnat(dates))
        return replace(column, clues=ColumnReading("date", order))

    def _with_marks(self, values: Floats | Dates, unread: Flags) -> TypedColumn:
        """Every unread text is a blank or a mark, and is missing."""
        column = TypedColumn(values, notes=self._error_notes(unread))
        if (suppressed := self._flag(is_suppression_mark, unread)).any():
            codes, names = pd.factorize(np.array(self._texts.at(np.flatnonzero(suppressed)), object))
            places = np.full(len(self._texts), -1)
            places[suppressed] = codes
            column.marks = pd.Categorical.from_codes(self._cells.spread(places, -1), pd.Index(names))
            cells = counted(self._count(suppressed), "suppressed cell")
            message = f'"{self._name}" has {cells} ({self._examples(suppressed)}), missing unless you label them.'
            column.notes.append(Note("suppressed_cells", message, severity="warning"))
        if (worded := self._flag(lambda text: text and is_missing_mark(text), unread)).any():
            message = f'In "{self._name}", {self._examples(worded)} counts as missing, on {self._where(worded)}.'
            column.notes.append(Note("missing_marks", message))
        return column

    def _error_notes(self, among: Flags) -> list[Note]:
        if not (errors := self._flag(is_spreadsheet_error, among)).any():
            return []
        message = f'"{self._name}" has the spreadsheet error {self._examples(errors)} on {self._where(errors)}'
        return [Note("error_cells", f"{message}, counted as missing.", severity="warning")]

    def as_text(self, texts: Sequence[str] | None = None) -> TypedColumn:
        cells = self._cells.as_texts()
        texts = [*(texts or self._texts.at()), *cells.texts.at(np.arange(len(self._texts), len(cells.texts)))]
        values, merged = categorise(texts, cells)
        notes = self._error_notes(np.array([text[:1] in ("#", "E") for text in texts[: len(self._texts)]], bool))
        if merged:
            message = f'In "{self._name}", other spellings of {quoted(merged, 3)} count as the same category.'
            notes.append(Note("spellings_merged", message))
        return TypedColumn(values, notes=notes)
