"""Small files with a time in them, and what becomes of it."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.common.problems import InputError
from engine.data.loading import prepare
from engine.reading.preview import Request
from engine.reading.previewing import preview
from engine.recipe.data import Data, DataFile
from engine.recipe.reading import ColumnReading, Reading
from engine.work import Work


def sheet(folder, rows, across=None, choices=None):
    path = folder / "t.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    columns = {name: ColumnReading(**choice) for name, choice in (choices or {}).items()}
    return Data((DataFile(str(path), Reading(columns=columns)),), across)


def column(folder, name, cells, **choice):
    return sheet(folder, [[name, "n"], *([cell, 5] for cell in cells)], choices={name: choice})


def package(folder, columns, kind="dta", choices=None, **labels):
    path = folder / f"t.{kind}"
    getattr(pyreadstat, f"write_{kind}")(pd.DataFrame(columns), path, **labels)
    choices = {name: ColumnReading(**choice) for name, choice in (choices or {}).items()}
    return Data((DataFile(str(path), Reading(columns=choices)),))


def times(data, time):
    dataset = prepare(data, None, Work())
    found = dataset.times(time, "")
    return np.datetime_as_string(found, "D").tolist() if found.dtype.kind == "M" else found.tolist()


def ends(data, time):
    return prepare(data, None, Work()).dated_by_end(time)


def stop(read, *arguments):
    with pytest.raises(InputError) as raised:
        read(*arguments)
    return raised.value.note.code


def asked(data):
    """In the import wizard, by column."""
    shown = preview(Path(data.files[0].path), Request(data.files[0].reading), Work())
    return {each.name: each.problem.code for each in shown.columns if each.problem}


def dates(first, count, step="MS", form="%Y-%m-%d"):
    return pd.date_range(first, periods=count, freq=step).strftime(form).tolist()
