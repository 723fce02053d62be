"""Gathers the licence of everything that the Windows build holds into one file."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from installer.tools import HERE, pins

_LICENCE_FILE = re.compile("licen[cs]e|copying|notice", re.IGNORECASE)
_QT_PACKAGES = ("pyside6", "shiboken6")  # Their wheels carry only the commercial licence, which is not the one in use.
_QT_TEXTS = ("Qt", "LGPL-3.0", "GPL-3.0")

Component = tuple[str, str, str]  # Its name, its licence as an SPDX expression, and who holds the copyright.


def notices(libraries: Path, conda_environment: Path) -> str:
    sections = [
        _section("Qt, PySide6 and Shiboken6", map(_text_file, _QT_TEXTS)),
        *_conda(conda_environment),
        *_wheels(libraries),
        *bundled(libraries),
    ]
    return "Driftline comes with the following software, each under its own licence.\n" + "".join(sections)


def bundled(libraries: Path) -> Iterator[str]:
    """What is compiled into the libraries, and then each of those licences once."""
    hosts: dict[str, list[Component]] = tomllib.loads((HERE / "bundled.toml").read_text("utf-8"))
    for bill in sorted(libraries.glob("*.dist-info/sboms/*.cyclonedx.json")):
        hosts.setdefault(bill.name.removesuffix(".cyclonedx.json"), []).extend(_crates(bill))
    used = set()
    for host, components in hosts.items():
        yield _heading(f"Compiled into {host}, under licences that are given at the end")
        for name, expression, holders in components:
            used.update(licences := _chosen(name, expression))
            yield f"\n{name}\n    Copyright {holders}\n    Licence: {' and '.join(licences)}\n"
    yield from (_section(f"The licence {licence}", [_text_file(licence)]) for licence in sorted(used))


def _crates(bill: Path) -> Iterator[Component]:
    """From the CycloneDX bill of materials that a wheel written in Rust carries."""
    for crate in json.loads(bill.read_text("utf-8"))["components"]:
        if crate.get("scope") != "excluded":  # Those only served to build it.
            holders = re.sub(r" <[^>]*>", "", crate.get("author") or f"the authors of {crate['name']}")
            yield f"{crate['name']} {crate['version']}", crate["licenses"][0]["expression"], holders


def _chosen(name: str, expression: str) -> list[str]:
    """Of each choice in "(A OR B) AND C", the first whose text is at hand."""
    choices = [re.split(r"\s+OR\s+", term.strip("() ")) for term in expression.split(" AND ")]
    at_hand = [[licence for licence in choice if _text_file(licence).exists()] for choice in choices]
    if not all(at_hand):
        raise SystemExit(f"installer/licences has no text for {expression}, so {name} cannot be shipped.")
    return [choice[0] for choice in at_hand]


def _text_file(licence: str) -> Path:
    return HERE / "licences" / f"{licence}.txt"


def _conda(environment: Path) -> Iterator[str]:
    for pin in pins("python.txt"):
        record = json.loads((environment / "conda-meta" / f"{pin.replace('=', '-')}.json").read_text())
        licences = Path(record["extracted_package_dir"]) / "info" / "licenses"
        yield _section(f"{record['name']} {record['version']}", sorted(licences.rglob("*")))


def _wheels(libraries: Path) -> Iterator[str]:
    for about in sorted(libraries.glob("*.dist-info")):
        if not about.name.startswith((*_QT_PACKAGES, "driftline")):
            files = (file for file in sorted(about.rglob("*")) if _LICENCE_FILE.search(str(file.relative_to(about))))
            yield _section(about.stem.replace("-", " "), files)


def _section(name: str, files: Iterable[Path]) -> str:
    plain = [file for file in files if file.is_file() and file.suffix.lower() not in (".rtf", ".docx")]
    texts = [file.read_text("utf-8", "replace") for file in plain]
    if not texts:
        raise SystemExit(f"No licence text was found for {name}, so it cannot be shipped.")
    return "\n".join([_heading(name), *texts])


def _heading(title: str) -> str:
    return f"\n{'=' * 78}\n{title}\n{'=' * 78}\n"
