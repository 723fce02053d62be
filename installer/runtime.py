"""Assembles a Windows Python with Driftline and its libraries in it, and nothing that Driftline does not use."""

import shutil
from pathlib import Path

from installer.tools import HERE, PROJECT, conda_environment, pins, run

# Windows 10 has the rest of the C runtime. A DLL is found beside the module that needs it.
_FROM_PYTHON = {
    ".": ("python*.exe", "python3*.dll", "zlib.dll", "vcruntime140.dll", "vcruntime140_1.dll", "msvcp140*.dll"),
    "DLLs": ("DLLs/*.pyd", "Library/bin/lib*.dll", "Library/bin/ffi-*.dll"),
}
# pyarrow only parses files here, so its query engine and everything that reaches a network stay out.
UNUSED_ARROW = ("flight", "substrait", "s3", "gcs", "azure", "hdfs", "acero", "dataset")
UNUSED_SCIPY = ("stats", "signal", "io", "ndimage", "cluster")
_UNUSED = (
    *(
        f"Lib/{name}"
        for name in ("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "venv", "lib2to3", "sqlite3")
    ),
    *(f"DLLs/{name}*" for name in ("_test", "_ctypes_test", "_tkinter", "_sqlite3", "_msi", "xxlimited")),
    *(f"Lib/site-packages/{name}" for name in ("bin", "pyqtgraph/examples", "*/direct_url.json", "**/tests")),
    *(f"Lib/site-packages/scipy/{name}" for name in UNUSED_SCIPY),
    *(f"**/pyarrow/*{part}*" for part in UNUSED_ARROW),
    *(f"**/pyarrow/{name}" for name in ("include", "src", "_pyarrow_cpp_tests*")),
    *(f"**/*.{suffix}" for suffix in ("pyi", "lib", "a", "h", "c", "pxd", "pxi", "pyx")),
    "**/__pycache__",
)
# Qt is taken by name, which also keeps out its network module and those that are under the GPL alone.
QT_MODULES = ("Core", "Gui", "Widgets", "Svg", "OpenGL", "OpenGLWidgets")
_FROM_QT = (
    *(name for module in QT_MODULES for name in (f"Qt6{module}.dll", f"Qt{module}.pyd")),
    *("*.py", "support/*.py", "pyside6.abi3.dll", "msvcp140*.dll", "vcruntime140*.dll"),
    *(
        f"plugins/*/{name}.dll"
        for name in ("qwindows", "qoffscreen", "qmodernwindowsstyle", "qsvg", "qsvgicon", "qico")
    ),
)


def assemble(runtime: Path, scratch: Path) -> Path:
    """Returns the conda environment that Python came from, which holds its licences."""
    packages = pins("python.txt")
    windows = conda_environment(scratch / "windows", *packages, windows=True)
    for folder, patterns in _FROM_PYTHON.items():
        (runtime / folder).mkdir(parents=True, exist_ok=True)
        for file in (file for pattern in patterns for file in windows.glob(pattern)):
            shutil.copy(file, runtime / folder)
    shutil.copytree(windows / "Lib", runtime / "Lib", ignore=shutil.ignore_patterns("site-packages"))

    # Only the same release of Python writes bytecode that the Windows one can use.
    version = next(package.split("=")[1] for package in packages if package.startswith("python="))
    python = conda_environment(scratch / "native", f"python={version}", "pip") / "bin" / "python"
    libraries = runtime / "Lib" / "site-packages"
    install = (python, "-I", "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", libraries)
    run(*install, "--platform", "win_amd64", "--only-binary", ":all:", "--requirement", HERE / "wheels.txt")
    run(*install, PROJECT)
    _prune(runtime, libraries / "PySide6")
    # Unchecked bytecode is never rewritten, so running Driftline leaves no new file in its folder.
    run(python, "-I", "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", "-s", runtime, runtime / "Lib")
    return windows


def _prune(runtime: Path, qt: Path) -> None:
    wanted = {file for pattern in _FROM_QT for file in qt.glob(pattern)}
    unused = [file for file in qt.rglob("*") if file.is_file() and file not in wanted]
    for path in [*unused, *(path for pattern in _UNUSED for path in runtime.glob(pattern))]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for folder in sorted(runtime.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
