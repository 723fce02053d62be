"""The folder for a user's settings, unsaved work, examples and error log."""

import os
import sys
from pathlib import Path


def home_folder() -> Path:
    """DRIFTLINE_HOME moves it, as for a portable copy. installer/launcher.nsi follows the same rule."""
    return Path(os.environ.get("DRIFTLINE_HOME") or _local_data() / "Driftline").absolute()


def _local_data() -> Path:
    """Where Qt would put it. Qt cannot be asked, since the log must also tell of Qt's failing to load."""
    variable, usual = {
        "win32": ("LOCALAPPDATA", "AppData/Local"),
        "darwin": ("", "Library/Application Support"),
    }.get(sys.platform, ("XDG_DATA_HOME", ".local/share"))
    return Path(os.environ.get(variable) or Path.home() / usual)
