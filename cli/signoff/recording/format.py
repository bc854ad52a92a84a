"""The recording format, version 1: JSON with one event on each line."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from signoff.errors import UsageError, describe
from signoff.files import read_text
from signoff.schemas import explain
from signoff.values import Json, Obj, dig

VERSION = 1
_MAX_BYTES = 1 << 30
_OPTIONAL = {"start", "dialect", "is_masked", "problems"}


class RequestSummary(BaseModel):
    """What a request says, without the history that it repeats and the ids that it makes up."""

    say: Any = None
    results: list[dict[str, Any]] = []
    resume: list[dict[str, Any]] = []
    forwarded_props: dict[str, Any] = {}
    """Only what an answer added to the scenario's own."""

    @classmethod
    def of(cls, request: Obj, results: list[Obj], own_props: Obj) -> "RequestSummary":
        said = (m["content"] for m in reversed(request["messages"]) if m["role"] == "user")
        props = request.get("forwardedProps")
        keys = ("toolCallId", "content", "error")
        return cls(
            say=_without_bytes(next(said, None)),
            results=[{key: message[key] for key in keys if key in message} for message in results],
            resume=request.get("resume") or [],
            forwarded_props={
                key: value
                for key, value in (props.items() if isinstance(props, dict) else ())
                if own_props.get(key, ...) != value
            },
        )

    def as_written(self) -> Obj:
        return {key: value for key, value in self if value or key == "say"}


def _without_bytes(content: Json) -> Json:
    """A message's content, with the name and size of each file in place of the file."""
    if isinstance(content, list):
        return list(map(_without_bytes, content))
    if dig(content, "source", "type") != "data":
        return content
    encoded = str(dig(content, "source", "value"))
    name, size = dig(content, "metadata", "filename"), len(encoded.rstrip("=")) * 3 // 4
    return {"type": content.get("type"), "name": name, "size": size}


class Failure(BaseModel):
    """The error with which a request or a reading of `effects` ended."""

    kind: Literal["transport", "protocol", "plugin", "setup"]
    message: str


class CommandOutcome(BaseModel):
    """What a `before`, an `after` or a `check` gave."""

    run: str
    values: dict[str, str] = {}
    """The variables and captures that it names."""
    status: int = 0
    output: str = ""
    details: str = ""
    failure: str | None = None
    """Why it did not start or end."""


class Exchange(BaseModel):
    """One request and its response."""

    at: AwareDatetime
    request: RequestSummary
    events: list[Any] = []
    """Text stands for a frame that was not a JSON object."""
    pace_ms: list[int] = []
    """How long each event came after the one before."""
    failure: Failure | None = None

    def frames(self) -> Iterator[str]:
        return frames_of(self.events)


def frames_of(events: list[Json]) -> Iterator[str]:
    return (event if isinstance(event, str) else json.dumps(event) for event in events)


class Recording(BaseModel):
    """All that one run of a scenario sent and received."""

    version: int = VERSION
    scenario: str
    """The scenario's file, from the folder that the recording is in."""
    thread_id: str
    tools: list[dict[str, Any]] = []
    start: dict[str, Any] | None = None
    """The `state`, `messages`, `context` and `forwarded_props` that were set. 0.1.0 has none."""
    dialect: str | None = None
    """The dialect that a gateway showed the agent to speak."""
    is_masked: bool = True
    """False if every "[redacted]" in it is the agent's own."""
    problems: list[str] | None = None
    """The kinds of the live run's problems, if masks could lead a replay to other ones."""
    exchanges: list[Exchange] = []
    effects: list[list[Any] | Failure] = []
    """Each reading of the `effects` list, in order."""
    commands: list[CommandOutcome] = []

    @classmethod
    def read(cls, path: Path) -> "Recording":
        try:
            data = json.loads(read_text(path, _MAX_BYTES))
            version = data["version"]
            if isinstance(version, int) and version > VERSION:
                raise UsageError(f"{path}: format version {version} needs a newer signoff")
            return cls.model_validate(data)
        except ValidationError as error:
            raise UsageError(f"{path}: this is not a recording: {explain(error)}") from None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise UsageError(f"{path}: this is not a recording: {describe(error)}") from None

    def as_text(self) -> str:
        readings = [each if isinstance(each, list) else each.model_dump() for each in self.effects]
        members = {key: _line(getattr(self, key)) for key in ("version", "scenario", "thread_id")}
        for key, value in self.model_dump(include=_OPTIONAL, exclude_defaults=True).items():
            members[key] = _line(value)
        members["tools"] = _list(map(_line, self.tools))
        members["exchanges"] = _list(map(_exchange, self.exchanges))
        members["effects"] = _list(map(_line, readings))
        if self.commands:
            outcomes = (each.model_dump(exclude_defaults=True) for each in self.commands)
            members["commands"] = _list(map(_line, outcomes))
        return _object(members) + "\n"


def _exchange(exchange: Exchange) -> str:
    members = {
        "request": _line(exchange.request.as_written()),
        "events": _list(map(_line, exchange.events)),
        **({"failure": _line(exchange.failure.model_dump())} if exchange.failure else {}),
        "at": _line(datetime.isoformat(exchange.at, timespec="milliseconds")),
        "pace_ms": json.dumps(exchange.pace_ms, separators=(",", ":")),
    }
    return _object(members)


_line = json.JSONEncoder(ensure_ascii=False).encode


def _list(items: Iterator[str]) -> str:
    return _block("[", ",\n".join(items), "]")


def _object(members: dict[str, Json]) -> str:
    return _block("{", ",\n".join(f'"{key}": {text}' for key, text in members.items()), "}")


def _block(opening: str, body: str, closing: str) -> str:
    return opening + (f"\n{body}".replace("\n", "\n  ") + "\n" if body else "") + closing
