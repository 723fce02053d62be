"""Results as JSON, for scripts. docs/exports.md gives the shape."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine import __version__
from engine.common.stopping import stop_if_asked
from engine.results.report import Report, Results
from engine.results.tables import Table

_NOTE_KEYS = ("code", "message", "setting", "severity")
_encode = msgspec.json.Encoder(enc_hook=lambda numpy_scalar: numpy_scalar.item()).encode


def json_bytes(results: Results) -> bytes:
    document = {
        **_report(results.report),
        "parts": {name: _report(part) for name, part in results.parts.items()},
        "seconds": {stage: float(seconds) for stage, seconds in results.seconds.items()},
        "sources": results.sources,
        "version": __version__,
    }
    return _encode(document) + b"\n"


def _report(report: Report) -> dict[str, object]:
    return {
        # A table at a time, so that only one is ever held as rows.
        "tables": {table.name: msgspec.Raw(_encode(_rows(table))) for table in report.tables},
        "notes": [{key: getattr(note, key) for key in _NOTE_KEYS} for note in report.notes],
        "findings": report.findings,
        "methods": report.methods,
    }


def _rows(table: Table) -> list[dict[str, object]]:
    stop_if_asked()
    names = [column.name for column in table.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*(_cells(table[name]) for name in names), strict=True)]


def _cells(values: NDArray[Any]) -> list[object]:
    """msgspec itself writes dates in ISO form, and NaN and infinity as null."""
    if values.dtype.kind != "f":
        return values.tolist()
    whole = (values == np.rint(values)) & (np.abs(values) < 2**53)
    cells = values.astype(object)
    cells[whole] = values[whole].astype(np.int64)
    return cells.tolist()
