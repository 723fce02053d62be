"""Splitting lines of text into cells, and finding the separator that does it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import get_args

from engine.common.problems import InputError
from engine.reading.formats.cells import Row, kind_of
from engine.recipe.reading import Separator

_STATED = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE | re.MULTILINE)
_MARKUP = re.compile(r'\s*(?:%PDF|\{\\rtf|<[?!]|<html|<table|\{\s*"|\[\s*[{\[])', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_OTHER_SEPARATOR = re.compile(r"[,;\t|]")
_NAMES_ROWS = re.compile(r"(?i)id$|date|day|week|time|name|^no?\b|\s.*\s")  # Then the first column has its heading.
_SAMPLE_CHARACTERS = 20_000
_SAMPLE_LINES = 60


def split_lines(text: str, separator: str) -> Iterator[Row]:
    lines = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for line in lines:
            yield [cell.strip() for cell in line]
    except csv.Error as error:
        raise unclosed_quote() from error


def unclosed_quote(where: str = "") -> InputError:
    return InputError(
        "unclosed_quote",
        f'A cell {where}opens with a quotation mark (") that is not closed on its own row, so the rows after it would '
        "be lost. Remove the stray mark or, if the file is cut off, export it again.",
    )


def lacks_corner(rows: Sequence[Row]) -> bool:
    """R writes a name before each row, and no heading for those names."""
    header, *body = rows[:-1] if rows[3:] else [[]]  # The last may be cut short.
    named = all(len(row) == len(header) + 1 for row in body) and len({row[0] for row in body}) == len(body) > 0
    return named and any(row[-1] != "" for row in body) and not _NAMES_ROWS.search(str(header[0] if header else "id"))


def refuse_other_documents(text: str) -> None:
    start = text[:_SAMPLE_CHARACTERS]
    if _MARKUP.match(start) or len(_CONTROL.findall(start)) > 2 + len(start) / 20:
        raise InputError(
            "not_a_table",
            "It is not a table that Driftline reads. Choose a CSV, text, Excel, OpenDocument, SAS, SPSS, Stata or "
            "Parquet file. If it opens in Excel, save it from there as a workbook.",
        )


def _is_clean(cell: str) -> bool:
    return not _OTHER_SEPARATOR.search(cell) or kind_of(cell) != "word"


def find_separator(text: str) -> Separator:
    """The one that splits the most lines into cells with no other separator left inside them."""
    if (stated := _STATED.match(text)) and stated[1] in get_args(Separator):
        return stated[1]  # type: ignore[return-value]
    lines = text[: 10 * _SAMPLE_CHARACTERS].splitlines()[:_SAMPLE_LINES]
    sample = "\n".join(line[:_SAMPLE_CHARACTERS] for line in lines)[: 5 * _SAMPLE_CHARACTERS]

    def score(separator: str) -> float:
        rows = [row[:20] for row in split_lines(sample, separator) if len(row) > 1]
        return sum(0.1 + sum(_is_clean(str(cell)) for cell in row) / len(row) for row in rows)

    present: list[Separator] = [mark for mark in ("\t", ";", "|", ",") if mark in sample]
    best: Separator = max(present, key=score, default=",")
    if not lines or best in lines[0]:
        return best
    # Spaces separate only if every line agrees and some cells are numbers: a list of time stamps is one column.
    rows = [row for row in split_lines("\n".join(map(str.strip, sample.splitlines())), " ") if row]
    spaced = len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and "number" in map(kind_of, rows[-1])
    return " " if spaced else best
