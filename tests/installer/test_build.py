import json
import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from installer.build import removals
from installer.notices import bundled
from installer.runtime import QT_MODULES, UNUSED_ARROW, UNUSED_SCIPY
from installer.tools import PROJECT, pins


def test_the_pinned_wheels_meet_every_dependency():
    pinned = dict(line.split("==") for line in pins("wheels.txt"))
    for needed in map(Requirement, tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pinned[canonicalize_name(needed.name)] in needed.specifier


def test_every_qt_module_that_the_window_imports_is_shipped():
    source = "".join(file.read_text("utf-8") for file in (PROJECT / "gui").rglob("*.py"))
    assert {"Core"} <= set(re.findall(r"PySide6\.Qt(\w+)", source)) <= set(QT_MODULES)


def test_the_uninstaller_names_each_file_and_removes_folders_only_once_empty(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / "$1.txt").touch()
    assert removals(tmp_path).splitlines() == [
        r'Delete "$INSTDIR\a\b\$$1.txt"',
        r'RMDir "$INSTDIR\a\b"',
        r'RMDir "$INSTDIR\a"',
    ]


def notices_with_crate(folder, licence):
    crates = [
        {"name": "zip", "version": "9", "author": "An Author <a@example.org>", "licenses": [{"expression": licence}]},
        {"name": "builder", "scope": "excluded"},
    ]
    (bills := folder / "reader-1.dist-info" / "sboms").mkdir(parents=True)
    (bills / "reader.cyclonedx.json").write_text(json.dumps({"components": crates}))
    return "".join(bundled(folder))


def test_the_notices_hold_what_is_compiled_into_a_library_with_its_licences(tmp_path):
    text = notices_with_crate(tmp_path, "(Unlicense OR MIT) AND Zlib")
    assert "zip 9\n    Copyright An Author\n    Licence: MIT and Zlib" in text
    assert all(part in text for part in ("HarfBuzz", "mimalloc", "The FreeType Project LICENSE", "free of charge"))
    assert "builder" not in text


def test_a_licence_with_no_text_stops_the_build(tmp_path):
    with pytest.raises(SystemExit, match="zip 9 cannot be shipped"):
        notices_with_crate(tmp_path, "MIT AND MPL-2.0")


def test_nothing_is_imported_that_the_build_leaves_out():
    parts = rf"(?:scipy|pyarrow)(?:\.| import .*\b)(?:{'|'.join(UNUSED_SCIPY + UNUSED_ARROW)})\b"
    sources = [path for folder in ("engine", "gui") for path in (PROJECT / folder).rglob("*.py")]
    assert sources
    assert [path.name for path in sources if re.search(f"(?:from|import) (?:{parts})", path.read_text("utf-8"))] == []
