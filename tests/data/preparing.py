"""Builds small recipes over files that the tests write."""

import numpy as np
import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.data.loading import load_dataset
from engine.recipe.data import Data, DataFile
from engine.work import Work


def csv(path, settings=None, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return DataFile(str(path), **settings or {})


def load(files, *steps, columns, across=None):
    files = files if isinstance(files, list) else [files]
    return load_dataset(Data(tuple(files), across, steps), columns, Work())


def refusal(*arguments, **settings):
    with pytest.raises(InputError) as caught:
        load(*arguments, **settings)
    return caught.value.note


def levels(dataset, name):
    return [None if pd.isna(level) else level for level in dataset.categories(name, "")]


def figures(dataset, name):
    return [None if np.isnan(number) else number for number in dataset.numbers(name, "").tolist()]


def days(start, count, step="D"):
    return pd.date_range(start, periods=count, freq=step).strftime("%Y-%m-%d").tolist()


def dates(dataset, time="date"):
    return np.datetime_as_string(dataset.dates(time, ""), "D").tolist()


def said(dataset, code):
    return " ".join(note.message for note in dataset.notes if note.code == code)
