"""Writing files so that a crash or an error leaves the old one whole."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from engine.common.problems import InputError


def save_files(contents: Mapping[Path, bytes]) -> None:
    """Writes every file beside its target first, and swaps them in only when all are on disk."""
    contents = {path.resolve(): content for path, content in contents.items()}  # Through a link, not over it.
    drafts = {path: path.parent / f".driftline-{secrets.token_hex(6)}.tmp" for path in contents}
    try:
        for path, draft in drafts.items():
            if path.exists():
                path.open("r+b").close()  # Fails now, before any swap, if it is read-only or open in Excel.
            with draft.open("wb") as file:
                file.write(contents[path])
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                draft.chmod(path.stat().st_mode)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            "cannot_write",
            f'"{path}" could not be written ({error.strerror}). '
            "Close it if it is open in another program, or choose another name or folder.",
        ) from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
