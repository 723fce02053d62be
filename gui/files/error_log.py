"""The log of unexpected errors, which holds no data values. It needs no Qt, since Qt may be what failed."""

import platform
import sys
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from engine import __version__
from gui.files.home import home_folder

_LARGEST_LOG = 500_000


def log_file() -> Path:
    return home_folder() / "errors.log"


def details(error: BaseException) -> str:
    """Types and places in the code alone, since an exception's message can quote the data."""
    qt = getattr(sys.modules.get("PySide6"), "__version__", "not loaded")
    lines = [f"Driftline {__version__}, Python {platform.python_version()}, Qt {qt}, {platform.system()}"]
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        # An ImportError's message is safe, and names the library that is blocked or missing.
        lines.append(type(link).__qualname__ + (f": {link}" if isinstance(link, ImportError) else ""))
        for frame, line in traceback.walk_tb(link.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}, line {line}, in {frame.f_code.co_name}")
        link = link.__cause__ or link.__context__
    return "\n".join(lines)


def log(text: str) -> None:
    path = log_file()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _LARGEST_LOG:
            path.replace(path.with_suffix(".old.log"))
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}\n\n")
