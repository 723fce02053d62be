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
    "markets": "Quitline campaign in five markets (simulated data)",
}
_SOURCE = "simulated data"
_WORDS = {
    "survey": Words({"Smoker": "Smoking"}, noun="adults", source=_SOURCE),
    "campaign": Words({"tv_grp": "TV", "radio_grp": "Radio"}, noun="calls", currency="$", source=_SOURCE),
    "quitline": Words(noun="calls", source=_SOURCE),
    "markets": Words({"TV GRPs": "TV", "Digital Impressions": "Digital"}, noun="calls", currency="$", source=_SOURCE),
}


def write_example(name: str, folder: Path) -> Path:
    """Writes the data and the analysis file, and returns the latter. An edited copy stays, and these get a number."""
    generator = import_module(f"engine.examples.{name}")  # Late, since the start screen must not wait for pandas.
    frames = {"": generator.simulate()} | ({"_flowchart": generator.flowchart()} if name == "markets" else {})
    records = {ending: frame.to_csv(index=False, lineterminator="\n").encode() for ending, frame in frames.items()}
    model = {"survey" if name == "survey" else "counts": generator.SETTINGS}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = folder / f"simulated_{name}{f'_{number}' if number > 1 else ''}{SUFFIX}"
            contents = {path.absolute().with_name(f"{path.stem}{ending}.csv"): each for ending, each in records.items()}
            files = tuple(DataFile(str(each)) for each in contents)
            data = generator.joined(*files) if name == "markets" else Data(files)
            analysis = Analysis(title=EXAMPLES[name], data=data, words=_WORDS[name], **model)
            contents[path] = analysis_bytes(analysis, path)
            if all(not each.exists() or each.read_bytes() == content for each, content in contents.items()):
                break
    except OSError as error:
        raise InputError("cannot_write", f'"{folder}" could not be used ({error.strerror}). Choose another.') from error
    save_files(contents)
    return path
