"""A scenario's keys as keyword arguments, so that a type checker can check them."""

from os import PathLike
from typing import Literal, TypedDict

from signoff.values import Json, Obj


class _SharedKeys(TypedDict, total=False):
    """The keys that mean the same to `connect` and to `run_scenario`."""

    config: str | PathLike[str] | None
    auto: Literal["approve", "reject"] | None
    agent: str | None
    headers: dict[str, str]
    plugins: list[str]
    settings: dict[str, Obj]
    effects: str | dict[str, str] | None
    client_tools: list[Obj]
    gated: list[Json]
    tags: list[str]
    state: Json
    context: list[dict[str, str]]
    forwarded_props: Obj
    messages: list[Obj]
    dialect: str | Obj | None
    timeout: float
    decision_timeout: float
    max_rounds: int
    redact: list[str]
    accept_faults: list[str]
    vars: Obj
    before: str | list[str]
    after: str | list[str]
    parallel: bool
    log: str | None
    thread_id: str | None


class Keys(_SharedKeys, total=False):
    """What `connect` takes: the keys of signoff.yaml, `config` for such a file, and `auto`."""

    policy: list[Obj]


class ResumeKeys(Keys, total=False):
    """What `resume` takes. A `url` that held a credential was not stored."""

    url: str | None


class Overrides(_SharedKeys, total=False):
    """What `run_scenario` takes in place of a file's keys. Its `policy` can also be a file."""

    url: str | None
    expect: Obj
    name: str
    description: str
    skip: str | bool
    cases: list[Obj]
    turns: list[Obj]
