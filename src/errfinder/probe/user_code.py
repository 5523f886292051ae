"""Whose code a file is: the user's, a library's, or part of the machinery that both run on."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

MACHINERY, LIBRARY, USER = 0, 1, 2
INSTALL_FOLDERS = ("site-packages", "dist-packages")
MACHINERY_PACKAGES = frozenset({"torch", "errfinder", "typing_extensions"})
# These are not the user's code even where they run from a checkout, or are named after -m.
KNOWN_LIBRARIES = frozenset(
    {"transformers", "accelerate", "lightning", "pytorch_lightning", "lightning_fabric", "deepspeed"}
    | {"peft", "trl", "diffusers", "pytest", "_pytest", "pluggy", "IPython", "ipykernel", "coverage"}
)
TYPED_BY_THE_USER = ("<stdin", "<ipython-input", "<python-input")
CONSOLE_SCRIPT = re.compile(rb"^from [\w.]+ import \w+.*^ +sys\.exit\([\w.]+\(\)\)\s*\Z", re.M | re.S)
LONGEST_CONSOLE_SCRIPT = 1000
PROBE = Path(__file__).parent

_adopted: set[str] = set()


class _Owners(dict[str, int]):
    def __missing__(self, file: str) -> int:
        self[file] = _owner_of(file)
        return self[file]


# By the file name of a code object. Each op looks up every frame of its stack here.
owners = _Owners()


def adopt(names: Sequence[str]) -> None:
    """Count these packages and files as the user's, though they may be installed."""
    if names:
        _adopted.update(names)
        owners.clear()


def package_of(file: str) -> str:
    return _installed_module(Path(os.path.abspath(file))).partition(".")[0]


def _owner_of(file: str) -> int:
    if file.startswith("<"):
        is_command = file == "<string>" and sys.argv[:1] == ["-c"]
        return USER if is_command or file.startswith(TYPED_BY_THE_USER) else MACHINERY
    path = Path(os.path.abspath(file))
    if PROBE in path.parents:
        return MACHINERY
    module = _installed_module(path)
    if str(path) in _adopted or any(f"{module}.".startswith(f"{name}.") for name in _adopted):
        return USER
    if module:
        return MACHINERY if module.partition(".")[0] in MACHINERY_PACKAGES else LIBRARY
    return MACHINERY if _is_pythons_own(path) or _is_launcher(path) else USER


def _installed_module(path: Path) -> str:
    """The dotted name of an installed file, or nothing."""
    for folder in path.parents:
        parts = path.relative_to(folder).with_suffix("").parts
        if folder.name in INSTALL_FOLDERS or parts[0] in _installed_in(folder):
            return ".".join(parts)
        is_known = parts[0] in KNOWN_LIBRARIES or parts[0] in MACHINERY_PACKAGES
        if is_known and _is_package(folder / parts[0]) and not _is_package(folder):
            return ".".join(parts)
    return ""


def _is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")


@functools.cache
def _installed_in(folder: Path) -> frozenset[str]:
    """The packages that an installer such as `pip install --target` put into a folder on `sys.path`."""
    names: set[str] = set()
    with contextlib.suppress(OSError):
        if any(isinstance(entry, str) and Path(os.path.abspath(entry)) == folder for entry in sys.path):
            for record in folder.glob("*.dist-info/RECORD"):
                rows = record.read_text(errors="replace").splitlines()
                names.update(re.split(r"[/,.]", row)[0] for row in rows)
    return frozenset(names)


def _is_pythons_own(path: Path) -> bool:
    return Path(os.__file__).parent in path.parents


def _is_launcher(path: Path) -> bool:
    if path.suffix == ".py":
        return path.parent == Path(sysconfig.get_path("scripts"))
    try:
        return path.stat().st_size < LONGEST_CONSOLE_SCRIPT and bool(CONSOLE_SCRIPT.search(path.read_bytes()))
    except OSError:
        return False
