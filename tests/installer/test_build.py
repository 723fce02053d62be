import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from installer.build import removals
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


def test_nothing_is_imported_that_the_build_leaves_out():
    parts = rf"(?:scipy|pyarrow)(?:\.| import .*\b)(?:{'|'.join(UNUSED_SCIPY + UNUSED_ARROW)})\b"
    sources = [path for folder in ("engine", "gui") for path in (PROJECT / folder).rglob("*.py")]
    assert sources
    assert [path.name for path in sources if re.search(f"(?:from|import) (?:{parts})", path.read_text("utf-8"))] == []
