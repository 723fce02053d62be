"""The `.driftline` file. Paths are relative to it on disk, and absolute in memory."""

import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.common.saving import save_files
from engine.recipe.analysis import FORMAT, Analysis
from engine.recipe.data import DataFile

SUFFIX = ".driftline"


class _Header(msgspec.Struct):
    format: int


def load_analysis(path: Path) -> Analysis:
    try:
        text = path.read_text(encoding="utf-8-sig")
        # The version comes first, since a newer file's keys would otherwise be reported as mistakes.
        version = msgspec.json.decode(text, type=_Header).format
        if version != FORMAT:
            raise InputError(
                "newer_format",
                f'"{path.name}" is in format {version}, and this release reads format {FORMAT}. '
                "Install a newer Driftline to open it.",
            )
        analysis = msgspec.json.decode(text, type=Analysis)
    except OSError as error:
        raise InputError(
            "cannot_open", f'"{path}" could not be opened ({error.strerror}). Check its name and folder.'
        ) from error
    except msgspec.ValidationError as error:
        hint = ' A list is written as ["a", "b"].' if "`array" in str(error) or "varying" in str(error) else ""
        message = f'"{path.name}" has a setting that is not understood: {error}. Correct or remove it.{hint}'
        raise InputError("bad_setting", message) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            "not_an_analysis",
            f'"{path.name}" is damaged, or is not an analysis file ({error}). Choose a {SUFFIX} file.',
        ) from error
    if analysis.survey and analysis.counts:
        raise InputError("two_models", f'"{path.name}" holds both "survey" and "counts". Remove one of them.')

    def absolute(file: DataFile) -> DataFile:
        return replace(file, path=os.path.normpath(path.absolute().parent / file.path))

    return replace(analysis, data=analysis.data.with_each_file(absolute))


def save_analysis(analysis: Analysis, path: Path) -> None:
    save_files({path: analysis_bytes(analysis, path)})


def analysis_bytes(analysis: Analysis, path: Path) -> bytes:
    """Defaults are written out too, so that the file keeps its meaning if a later release changes one."""

    def relative(file: DataFile) -> DataFile:
        same_drive = Path(file.path).absolute().drive == path.absolute().drive
        target = os.path.relpath(file.path, path.absolute().parent) if same_drive else file.path
        return replace(file, path=Path(target).as_posix())

    portable = replace(analysis, data=analysis.data.with_each_file(relative))
    return msgspec.json.format(msgspec.json.encode(portable)) + b"\n"
