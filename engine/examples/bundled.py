"""The examples on the start screen. Their data are simulated, and are written out when one is opened."""

from importlib import import_module
from itertools import count
from pathlib import Path

from engine.common.problems import InputError
from engine.common.saving import save_files
from engine.recipe.analysis import Analysis, Words
from engine.recipe.data import Data, DataFile
from engine.recipe.storage import SUFFIX, analysis_bytes

EXAMPLES = {
    "survey": "Smoking survey (simulated data)",
    "campaign": "Quitline campaign (simulated data)",
    "quitline": "The quitline paper's year (simulated data)",
}
_SOURCE = "simulated data"
_WORDS = {
    "survey": Words({"Smoker": "Smoking"}, noun="adults", source=_SOURCE),
    "campaign": Words({"tv_grp": "TV", "radio_grp": "Radio"}, noun="calls", currency="$", source=_SOURCE),
    "quitline": Words(noun="calls", source=_SOURCE),
}


def write_example(name: str, folder: Path) -> Path:
    """Writes the data and the analysis file, and returns the latter. An edited copy stays, and these get a number."""
    generator = import_module(f"engine.examples.{name}")  # Late, since the start screen must not wait for pandas.
    records = generator.simulate().to_csv(index=False, lineterminator="\n").encode()
    model = {"survey" if name == "survey" else "counts": generator.SETTINGS}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = folder / f"simulated_{name}{f'_{number}' if number > 1 else ''}{SUFFIX}"
            data_path = path.absolute().with_suffix(".csv")
            analysis = Analysis(
                title=EXAMPLES[name], data=Data((DataFile(str(data_path)),)), words=_WORDS[name], **model
            )
            contents = {data_path: records, path: analysis_bytes(analysis, path)}
            if all(not each.exists() or each.read_bytes() == content for each, content in contents.items()):
                break
    except OSError as error:
        raise InputError("cannot_write", f'"{folder}" could not be used ({error.strerror}). Choose another.') from error
    save_files(contents)
    return path
