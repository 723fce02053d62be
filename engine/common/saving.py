"""Writing files so that a crash or an error leaves the old one whole."""

import hashlib
import os
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from engine.common.problems import InputError

_ABANDONED_SECONDS = 600  # No write takes so long.


def save_files(contents: Mapping[Path, bytes]) -> None:
    """Writes every file beside its target first, and swaps them in only when all are on disk."""
    contents = {path.resolve(): content for path, content in contents.items()}  # Through a link, not over it.
    drafts = {path: path.parent / f"{_draft_prefix(path)}{secrets.token_hex(6)}.tmp" for path in contents}
    try:
        for path, draft in drafts.items():
            _clear_abandoned_drafts(path)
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
            "Close it if it is open in another program, free some disk space, or choose another name or folder.",
        ) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def checksum(path: Path | str) -> str | None:
    """The file's SHA-256. None if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _draft_prefix(target: Path) -> str:
    return f".driftline-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:8]}-"


def _clear_abandoned_drafts(target: Path) -> None:
    """Those that a killed process left. Another target's draft is spared for as long as it may be in use."""
    for draft in target.parent.glob(".driftline-*.tmp"):
        with suppress(OSError):
            if draft.name.startswith(_draft_prefix(target)) or time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
