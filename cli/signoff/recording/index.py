"""Which file in a folder of recordings belongs to which scenario."""

import filecmp
import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from signoff.errors import ReplayError

_OWNER = re.compile(rb'"scenario":\s*("(?:[^"\\]|\\.)*")')


class RecordingIndex:
    def __init__(self, folder: Path, suite: Sequence[Path]) -> None:
        """`suite` is every scenario found, so that all shards agree on the names."""
        self._folder = folder
        self.failures: set[Path] = set()
        """Recordings of a failed run, which a later repeat must not replace."""
        self._namesakes = Counter(file.stem for file in suite)
        self._owners: dict[Path, Path | None] = {
            path: _owner(path) for path in sorted(folder.rglob("*.json"))
        }
        self._by_owner = {owner: path for path, owner in self._owners.items()}

    def to_write(self, scenario: Path) -> Path:
        """Named after the scenario, with as many of its folders as it takes to be unique."""
        scenario = scenario.resolve()
        if scenario not in self._by_owner:
            parts = scenario.parent.parts[1:]
            depths = range(self._namesakes[scenario.stem] > 1, len(parts) + 1)
            folders = [self._folder.joinpath(*parts[len(parts) - depth :]) for depth in depths]
            paths = [folder / f"{scenario.stem}.json" for folder in folders]
            paths.append(folders[-1] / f"{scenario.name}.json")
            path = next(filter(self._is_free, paths), paths[-1])
            self._owners[path], self._by_owner[scenario] = scenario, path
        return self._by_owner[scenario]

    def to_read(self, scenario: Path) -> Path:
        """The scenario's own recording, or else one of that name whose scenario it has become."""
        if path := self._by_owner.get(scenario.resolve()):
            return path
        named = [
            p for p in self._owners if p.stem == scenario.stem and self._passes_to(p, scenario)
        ]
        nearer = [path for path in named if path.parent.name == scenario.resolve().parent.name]
        for candidates in (nearer, named if self._namesakes[scenario.stem] <= 1 else []):
            if len(candidates) == 1:
                return candidates[0]
        raise ReplayError(f"{self._folder} has no recording of {scenario}; make one with --record")

    def _passes_to(self, recording: Path, scenario: Path) -> bool:
        """Folders get moved and copied, but another scenario's recording proves nothing."""
        owner = self._owners[recording]
        return owner is None or not owner.is_file() or filecmp.cmp(owner, scenario, shallow=False)

    def _is_free(self, path: Path) -> bool:
        """A file that is no recording, or is that of another scenario, is never overwritten."""
        if path not in self._owners:
            return True
        owner = self._owners[path]
        return owner is not None and not owner.exists()


def reference(scenario: Path, recording: Path) -> str:
    return Path(os.path.relpath(scenario.resolve(), recording.resolve().parent)).as_posix()


def _owner(path: Path) -> Path | None:
    try:
        with path.open("rb") as file:
            found = _OWNER.search(file.read(4096))
        return (path.parent / json.loads(found[1])).resolve() if found else None
    except (OSError, ValueError):
        return None
