"""Icons and other files that ship with the application."""

from pathlib import Path

# What Windows knows Driftline by. The window and the installer must agree.
APPLICATION_ID = "Driftline.Driftline"
LAUNCHER = "Start Driftline.exe"


def path(name: str) -> str:
    """With forward slashes, which Qt's style sheets need on every system."""
    return (Path(__file__).parent / name).as_posix()
