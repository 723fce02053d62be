"""The examples on the start screen. Their data are simulated, and are written out when one is opened."""

from importlib import import_module
from pathlib import Path

from engine.common.problems import InputError
from engine.common.saving import save_files
from engine.recipe.analysis import Analysis
from engine.recipe.data import Data, DataFile
from engine.recipe.storage import SUFFIX, save_analysis

EXAMPLES = {"survey": "Smoking survey (simulated data)", "quitline": "Quitline calls (simulated data)"}


def write_example(name: str, folder: Path) -> Path:
    """Writes the data and the analysis file, and returns the latter."""
    generator = import_module(f"engine.examples.{name}")  # Late, since the start screen must not wait for pandas.
    data_path, analysis_path = folder.absolute() / f"simulated_{name}.csv", folder / f"simulated_{name}{SUFFIX}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError("cannot_write", f'"{folder}" could not be made ({error.strerror}). Choose another.') from error
    save_files({data_path: generator.simulate().to_csv(index=False, lineterminator="\n").encode()})
    model = {"survey" if name == "survey" else "counts": generator.SETTINGS}
    save_analysis(Analysis(title=EXAMPLES[name], data=Data((DataFile(str(data_path)),)), **model), analysis_path)
    return analysis_path
