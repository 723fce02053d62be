"""Cells for the clipboard, in the two forms that spreadsheets and word processors take."""

import csv
import html
import io
import math
from collections.abc import Sequence

from engine.common.arrays import Integers
from engine.results.formats import WORD_KINDS, cell_numbers, number_format, number_text, printable, texts
from engine.results.tables import Column, Table
from engine.work import Work

# A cell's own format and value, as Excel and LibreOffice each write them. With these, "=1+1" and "18-24" stay text,
# and a number arrives whole whatever the computer's decimal mark.
_AS_TEXT = 'style="mso-number-format:\\@" sdnum="1033;0;@"'
_FORMULA_SIGNS = ("=", "+", "-", "@")


def pasted_forms(table: Table, rows: Integers, columns: Sequence[Column], headed: bool, work: Work) -> tuple[str, str]:
    """As tab-separated text, and as HTML. An estimate's limits come with it, in cells of their own."""
    columns = list(dict.fromkeys(each for column in columns for each in (column, *table.limits_of(column.name))))
    plain, marked = [], []
    for done, column in enumerate(columns):
        work.progress(done / len(columns))
        cells = _text_cells([printable(column.title)] if headed else [], "th")
        values = table[column.name][rows]
        if column.kind in WORD_KINDS:
            cells += _text_cells(texts(column, values), "td")
        else:
            cells += _number_cells(column, cell_numbers(column, values).tolist())
        plain.append([text for text, _ in cells])
        marked.append([markup for _, markup in cells])
    tabbed = io.StringIO()
    for row in zip(*plain, strict=True):
        csv.writer(tabbed, delimiter="\t", lineterminator="\n").writerow(row)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*marked, strict=True))
    head = '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><head><meta charset="utf-8"></head>'
    return tabbed.getvalue(), f"{head}<body><table>{body}</table></body></html>"


def _text_cells(words: Sequence[str], tag: str) -> list[tuple[str, str]]:
    """Plain text has no cell formats, so there an apostrophe keeps a label from being taken as a formula."""
    return [
        ("'" * word.lstrip().startswith(_FORMULA_SIGNS) + word, f"<{tag} {_AS_TEXT}>{html.escape(word)}</{tag}>")
        for word in words
    ]


def _number_cells(column: Column, numbers: Sequence[float]) -> list[tuple[str, str]]:
    code = number_format(column)
    style = html.escape(f"mso-number-format:'{code}'")
    formats = f'style="{style}" sdnum="1033;0;{html.escape(code)}"'
    cells = []
    for number in numbers:
        text = number_text(column, number)
        value = f' {formats} x:num="{number}" sdval="{number}"' if math.isfinite(number) else ""
        cells.append((text, f'<td align="right"{value}>{html.escape(text)}</td>'))
    return cells
