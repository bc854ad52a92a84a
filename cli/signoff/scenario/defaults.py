"""Finding the signoff.yaml files that give a scenario its defaults."""

import os
import stat
import sys
from pathlib import Path

from signoff.errors import UsageError
from signoff.files import relative_path
from signoff.scenario.definitions import Variables, definitions_in
from signoff.scenario.document import Document
from signoff.scenario.format import Parameters, Settings
from signoff.scenario.layer import Source
from signoff.scenario.template import Template
from signoff.scenario.validation import validate
from signoff.values import dig

CONFIG_NAMES = ("signoff.yaml", "signoff.yml")


class Defaults:
    """The signoff.yaml files of one command. Each is read once."""

    def __init__(self, config: Path | None = None) -> None:
        """`config` replaces all the others."""
        self._given = [_read(config)] if config else None
        self._current = Path.cwd()
        self._in_folder: dict[Path, list[Source[Settings]]] = {}
        self._for_folder: dict[str, list[Source[Settings]]] = {}

    def for_folder(self, folder: str) -> list[Source[Settings]]:
        """The files that apply to the scenarios in a folder, the nearest first."""
        if self._given:
            return self._given
        if folder not in self._for_folder:
            folders = _folders_to_search(folder, self._current)
            self._for_folder[folder] = [source for each in folders for source in self._in(each)]
        return self._for_folder[folder]

    def _in(self, folder: Path) -> list[Source[Settings]]:
        if folder not in self._in_folder:
            paths = [relative_path(folder / name) for name in CONFIG_NAMES]
            # A broken link counts, so that its rules do not go missing in silence.
            files = [path for path in paths if os.path.lexists(path)]
            if len(files) > 1:
                raise UsageError(f"there are both {files[0]} and {files[1]}. Merge them into one")
            self._in_folder[folder] = [_read(file) for file in files]
        return self._in_folder[folder]


def _read(path: Path) -> Source[Settings]:
    document = Document.read(path)
    if dig(document.value, "vars") is None:
        return Source.of(validate(document, Settings), document)
    validate(document, Parameters)
    own = definitions_in(document, ("vars",), document.value["vars"])
    return Source.filled(Template(document, Variables(own, lenient=True)), Settings)


def _folders_to_search(folder: str, current: Path) -> list[Path]:
    """A scenario's folder and its parents, and last the current folder."""
    own = Path(os.path.normpath(current / folder))
    if not own.is_relative_to(current):
        own = own.resolve()  # it may still be below the current one, by way of a link
    folders = [own]
    for parent in own.parents:
        if current.is_relative_to(parent):
            break
        # Anyone can put a file in a folder like /tmp, and this one can load plugins.
        if parent.is_relative_to(current) or not _is_shared(parent):
            folders.append(parent)
    return list(dict.fromkeys([*folders, current]))


def _is_shared(folder: Path) -> bool:
    """Whether a folder is one in which every user may create files."""
    if sys.platform != "win32":
        return bool(folder.stat().st_mode & stat.S_ISVTX)
    # Windows has no bit for it, so these are the folders that it sets up that way.
    named = [Path(os.environ[name]) for name in ("PUBLIC", "PROGRAMDATA") if name in os.environ]
    system_temp = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "Temp")
    return folder in (*named, system_temp, Path(folder.anchor))
