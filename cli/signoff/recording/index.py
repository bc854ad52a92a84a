"""Which file in a folder of recordings belongs to which scenario."""

import filecmp
import json
import re
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from signoff.errors import ReplayError
from signoff.files import relative_path

_OWNER = re.compile(rb'"scenario":\s*("(?:[^"\\]|\\.)*")')
_CASE = re.compile(r"--[a-z0-9-]*-[0-9a-f]{8}$")


class RecordingIndex:
    """The recordings in a folder, each with the scenario that it names as its owner."""

    def __init__(self, folder: Path, suite: Sequence[Path]) -> None:
        """`suite` is every scenario found, so that all shards agree on the names."""
        self._folder = folder
        self.failures: set[Path] = set()
        """Recordings of a failed run, which a later repeat must not replace."""
        self._namesakes = Counter(file.stem for file in suite)
        self._owners: dict[Path, Path | None] = {
            path: _owner(path) for path in sorted(folder.rglob("*.json"))
        }
        self._by_owner = {
            (owner, _suffix_in(path, owner)): path for path, owner in self._owners.items()
        }

    def to_write(self, scenario: Path, case: str | None) -> Path:
        """Where to record: the scenario's name, in as many of its folders as make that unique."""
        scenario, suffix = scenario.resolve(), _suffix_for(case)
        if (scenario, suffix) not in self._by_owner:
            parts = scenario.parent.parts[1:]
            least_depth = 1 if self._namesakes[scenario.stem] > 1 else 0
            depths = range(least_depth, len(parts) + 1)
            folders = [self._folder.joinpath(*parts[len(parts) - depth :]) for depth in depths]
            paths = [folder / f"{scenario.stem}{suffix}.json" for folder in folders]
            paths.append(folders[-1] / f"{scenario.name}{suffix}.json")
            path = next(filter(self._is_free, paths), paths[-1])
            self._owners[path], self._by_owner[scenario, suffix] = scenario, path
        return self._by_owner[scenario, suffix]

    def to_read(self, scenario: Path, case: str | None) -> Path:
        """The scenario's own recording, or else one of that name whose scenario it has become."""
        suffix = _suffix_for(case)
        if path := self._by_owner.get((scenario.resolve(), suffix)):
            return path
        named = [
            p
            for p in self._owners
            if p.stem == scenario.stem + suffix and self._is_inherited_by(p, scenario)
        ]
        nearer = [path for path in named if path.parent.name == scenario.resolve().parent.name]
        for candidates in (nearer, named if self._namesakes[scenario.stem] <= 1 else []):
            if len(candidates) == 1:
                return candidates[0]
        what = f"`{case}` in {scenario}" if case else scenario
        raise ReplayError(f"{self._folder} has no recording of {what}; make one with --record")

    def _is_inherited_by(self, recording: Path, scenario: Path) -> bool:
        """Whether its owner is gone, or is a copy of this scenario: folders get moved."""
        owner = self._owners[recording]
        return owner is None or not owner.is_file() or filecmp.cmp(owner, scenario, shallow=False)

    def _is_free(self, path: Path) -> bool:
        """Whether it may be written: not if it is no recording, or that of another scenario."""
        if path not in self._owners:
            return True
        owner = self._owners[path]
        return owner is not None and not owner.exists()


def _suffix_for(case: str | None) -> str:
    """What a case adds to a recording's name. The hash tells apart `5.0` and `5,0`."""
    if case is None:
        return ""
    slug = "-".join(re.findall(r"[a-z0-9]+", case.lower()))[:60]
    return f"--{slug}-{sha256(case.encode(errors='replace')).hexdigest()[:8]}"


def _suffix_in(recording: Path, owner: Path | None) -> str:
    found = _CASE.search(recording.stem.removeprefix(owner.stem if owner else ""))
    return found[0] if found else ""


def reference(scenario: Path, recording: Path) -> str:
    """The scenario's path as a recording keeps it: relative to the recording's folder."""
    return relative_path(scenario.resolve(), recording.resolve().parent).as_posix()


def _owner(path: Path) -> Path | None:
    """The scenario that a recording names. None for any other file."""
    try:
        with path.open("rb") as file:
            found = _OWNER.search(file.read(4096))
        return (path.parent / json.loads(found[1])).resolve() if found else None
    except (OSError, ValueError):
        return None
