"""The scenario format. These models validate files and make the JSON Schema for editors."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from signoff.matching.syntax import Checker, check_tool
from signoff.ui_actions import REFUSAL
from signoff.values import same


def _checked_by(method: Callable[[Checker, Any], None]) -> AfterValidator:
    """A validator that uses the Checker which is given as the context."""

    def validate(pattern: Any, info: ValidationInfo) -> Any:
        assert isinstance(info.context, Checker), "`validation.validate` gives one"
        method(info.context, pattern)
        return pattern

    return AfterValidator(validate)


def _check_variables(variables: dict[str, Any]) -> dict[str, Any]:
    for name in variables:
        if not (name.isidentifier() and name.isascii()):
            raise ValueError(f"`{name}` cannot be a variable's name. Use letters, digits and _")
    return variables


def _either(when: type, first: Any, otherwise: Any) -> Any:
    """A union that is told apart by the value's type, so errors are about the form meant."""
    return Annotated[
        Annotated[first, Tag("|first")] | Annotated[otherwise, Tag("|otherwise")],
        Discriminator(lambda value: "|first" if isinstance(value, when) else "|otherwise"),
    ]


Matcher = Annotated[Any, _checked_by(Checker.check)]
TextMatcher = Annotated[Any, _checked_by(Checker.check_text)]
ArgsMatcher = Annotated[dict[str, Any], _checked_by(Checker.check_args)]
CountMatcher = Annotated[Any, _checked_by(Checker.check_count)]
AmountMatcher = Annotated[Any, _checked_by(Checker.check_amount)]
Vars = Annotated[dict[str, Any], AfterValidator(_check_variables)]
Name = Annotated[str, Field(min_length=1)]
ToolName = Annotated[Name, AfterValidator(check_tool)]
ToolMatcher = Annotated[TextMatcher, AfterValidator(check_tool)]


class Strict(BaseModel):
    """The base of the format's models: no unknown keys, and no conversion of types."""

    # A key's default stands for its absence. No null may be written for one unless its type is
    # Any: a rule with an empty `tool:` would otherwise match everything.
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    def given(self) -> dict[str, Any]:
        """The keys that the file has, with their values."""
        return {key: getattr(self, key) for key in self.model_fields_set}


def key(description: str, default: Any = None, **limits: Any) -> Any:
    """An optional key."""
    return Field(default_factory=lambda: default, description=description, **limits)


class RuleSpec(Strict):
    """The first rule that matches a pause decides it."""

    tool: ToolName = key("A tool's name, or a glob.")
    args: ArgsMatcher = key("Matchers for the proposed arguments, by name.")
    exact: bool = key("Whether the call may have no other arguments than those.", False)
    message: TextMatcher = key("A matcher for the pause's prompt.")
    value: Matcher = key("A matcher for the framework's own interrupt value.")
    do: Literal["approve", "reject", "cancel", "ask", "fail"] = key("The decision.")
    reason: str = key("Why the call is rejected.")
    edit: dict[str, Any] = key("A merge patch on the proposed arguments.")
    answer: Any = key("A UI action's input, or an input request's payload.")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        given = self.model_fields_set
        if not given & {"do", "answer"}:
            raise ValueError("a rule needs `do` (approve, reject, cancel, ask or fail) or `answer`")
        if "reason" in given and self.do not in ("reject", "fail"):
            raise ValueError("`reason` goes with `do: reject`")
        if "edit" in given and self.do != "approve":
            raise ValueError("`edit` goes with `do: approve`")
        if "answer" in given and self.do not in (None, "approve"):
            raise ValueError(
                f"`answer` does not go with `do: {self.do}`. To say how this server spells no, "
                "declare `dialect: {approve: ..., reject: ...}`"
            )
        return self


class GatedCall(Strict):
    """A call that must pause."""

    tool: ToolName
    args: ArgsMatcher = key("Matchers for the arguments, by name.")


_Gated: Any = _either(str, ToolName, GatedCall)
_Times: Any = _either(str, Literal["any"], Annotated[int, Field(ge=1)])


class TurnRuleSpec(RuleSpec):
    """A rule that this turn must use."""

    times: _Times = key("How many pauses it can decide.", 1)


class ExpectedDecision(Strict):
    """An entry of `approvals`."""

    tool: ToolMatcher = key("A tool's name, a glob or operators.")
    args: ArgsMatcher = key("The proposed arguments.")
    status: Literal["approved", "rejected", "cancelled", "answered"] = key("The decision.")
    edited_args: Matcher = key("The arguments after an edit.")
    reason: Matcher = key("The reason for a rejection.")
    message: TextMatcher = key("The pause's prompt.")
    answer: Matcher = key("What was entered.")
    call_id: TextMatcher = key("The call's id.")
    by: TextMatcher = key("Who decided.")


class SomeDecisions(Strict):
    """At least these decisions."""

    contains: list[ExpectedDecision]


class ExpectedCall(Strict):
    """An entry of `no_calls`."""

    tool: ToolMatcher = key("A tool's name, a glob or operators.")
    args: ArgsMatcher = key("The proposed arguments.")
    result: Matcher = key("The result, as text or as the JSON in it.")


class CountedCall(ExpectedCall):
    """An entry of `calls`."""

    times: CountMatcher = key("How many calls match this entry: a number or a matcher.")


_CountedCall: Any = _either(str, ToolName, CountedCall)


class CallsInOrder(Strict):
    """These calls, in this order."""

    in_order: list[_CountedCall] = Field(min_length=1)


class Check(Strict):
    """A command that must exit 0."""

    run: Name = Field(description="The shell command.")
    output: Matcher = key("Its trimmed output, as JSON where it is JSON.")


_Calls: Any = _either(dict, CallsInOrder, list[_CountedCall])
_Decisions: Any = _either(dict, SomeDecisions, list[ExpectedDecision])
_Call: Any = _either(str, ToolName, ExpectedCall)
_NoCalls: Any = _either(bool, Literal[True], list[_Call])


class Expect(Strict):
    """What a turn must bring."""

    text: TextMatcher = key("The assistant's messages, joined by newlines.")
    approvals: _Decisions = key("Exactly these decisions, in any order, or {contains: [...]}.")
    calls: _Calls = key("At least these calls were proposed; {in_order: [...]} for in this order.")
    no_calls: _NoCalls = key("None of these calls was proposed; true for none at all.")
    state: Matcher = key("The shared state after the turn.")
    effects: Matcher = key("Exactly the entries that this turn added to the `effects` list.")
    error: TextMatcher = key("The message of an expected RUN_ERROR.")
    seconds: AmountMatcher = key("How long the agent's runs took.")
    tokens: CountMatcher = key("The tokens that the agent's runs reported.")
    check: list[Check] = key("Commands that must succeed.", min_length=1)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        some_approvals = getattr(self.approvals, "contains", None)
        is_empty = {
            ("calls: []", "no_calls: true"): self.calls == [],
            ("no_calls: []", "no_calls: true"): self.no_calls == [],
            ("approvals: {contains: []}", "approvals: []"): some_approvals == [],
            ("state: {}", "state: {equals: {}}"): self.state == {},
        }
        for (written, instead), always_holds in is_empty.items():
            if always_holds:
                raise ValueError(f"`{written}` always holds. To expect none, write `{instead}`")
        return self


class TurnSpec(Strict):
    """One message, how to answer its pauses, and what it must bring."""

    say: str = Field(description="The user's message.")
    policy: list[TurnRuleSpec] = key("This turn's rules. Each must be used.", ())
    expect: Expect = key("What the turn must bring.")
    attach: list[Name] = key("Files to send after the text.", ())
    state: dict[str, Any] = key("A merge patch on the state, before the message is sent.")
    condition: Expect = key("Expectations on the last turn; else this one is left out.", alias="if")


class EffectsCommand(Strict):
    """An `effects` list that a command prints."""

    run: Name = Field(description="A shell command that prints the JSON list.")


class ClientTool(Strict):
    """A UI action that needs no Python."""

    name: Name
    description: str = ""
    parameters: dict[str, Any] = key("A JSON Schema.", {"type": "object", "properties": {}})
    result: Any = key("What it returns.", "")
    confirm: bool = key("Whether it waits for a decision.", False)
    refusal: str = key("The result when it is rejected.", REFUSAL)
    error: Name = key("An error that it gives in place of a result.")

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if {"result", "error"} <= self.model_fields_set:
            raise ValueError("a client tool has a `result` or an `error`, not both")
        return self


class SpellingSpec(Strict):
    """The payloads that a hand-written interrupt reads as yes and no."""

    approve: Any
    reject: Any

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if same(self.approve, self.reject):
            raise ValueError("`approve` and `reject` must differ")
        return self


class ContextEntry(Strict):
    """A piece of context for the agent."""

    description: str
    value: str


ProbeName = Literal[
    "pending", "approve", "reject", "cancel", "skip", "malformed",
    "wrong-id", "repeat", "race", "follow-up", "edit", "split",
]  # fmt: skip
_Dialect: Any = _either(dict, SpellingSpec, Name)
_Skip: Any = _either(bool, Literal[False], str)
_Effects: Any = _either(dict, EffectsCommand, Name)
_Commands: Any = _either(list, list[Name], Name)


class Settings(Strict):
    """The keys that a scenario shares with signoff.yaml."""

    url: Name = key("The agent's endpoint, or `demo`.")
    agent: Name = key("Which agent, where the URL is a gateway to several.")
    headers: dict[str, str] = key("HTTP headers for the agent's origin.", {})
    plugins: list[Name] = key("Entry points or .py files, first wins.", ())
    settings: dict[str, dict[str, Any]] = key("Each plugin's settings, by its name.", {})
    effects: _Effects = key("A URL, or {run: COMMAND}, whose JSON list grows when a tool runs.")
    client_tools: list[ClientTool] = key("UI actions that need no Python.", ())
    policy: list[RuleSpec] = key("Standing rules.", ())
    gated: list[_Gated] = key("Tools, or {tool, args}, that must pause.", ())
    tags: list[str] = key("For --tag.", ())
    state: Any = key("The state to start from.", {})
    context: list[ContextEntry] = key("Context for the agent.", ())
    forwarded_props: dict[str, Any] = key("Sent as forwardedProps.", {})
    messages: list[dict[str, Any]] = key("History to start from, in AG-UI's wire form.", ())
    dialect: _Dialect = key("A dialect's name, or {approve: ..., reject: ...}.")
    timeout: float = key("Seconds for each run.", 300, gt=0, le=1e9)
    decision_timeout: float = key("Seconds for a pause's deciders. Default: timeout.", gt=0, le=1e9)
    max_rounds: int = key("Continuations in a row with no person involved.", 25, ge=0)
    redact: list[str] = key("Keys to mask in arguments and state.", ())
    accept_faults: list[ProbeName] = key("Audit probes whose faults do not fail the audit.", ())
    vars: Vars = key("Values for ${name}. They may read the environment.", {})
    before: _Commands = key("Shell commands to run first.", ())
    after: _Commands = key("Shell commands to run last, however the scenario ends.", ())
    parallel: bool = key("Whether it may run beside other scenarios that have commands.", False)
    expect: Expect = key("What the whole conversation must bring.")
    log: Name = key("A file that gains a JSON line for each decision, before it is sent.")
    thread_id: Name = key("A thread to continue, which the server already holds.")

    @field_validator("expect")
    @classmethod
    def _has_no_error(cls, expect: Expect) -> Expect:
        if "error" in expect.model_fields_set:
            raise ValueError("`error` belongs in the `expect` of the turn that fails")
        return expect


class Parameters(Strict):
    """The keys that are read first, since they fill in the others."""

    model_config = ConfigDict(extra="ignore")

    vars: Vars = key("Values for ${name}. They may read the environment.", {})
    cases: list[Vars] = key("Sets of variables. The scenario runs once for each.", (), min_length=1)


class ScenarioSpec(Settings, Parameters):
    """A signoff scenario."""

    model_config = ConfigDict(extra="forbid")

    name: Name = key("Default: the file's name.")
    description: str = key("Shown in reports.")
    skip: _Skip = key("Why it is not run. false runs it.")
    turns: list[TurnSpec] = Field(min_length=1)


class PolicyFile(Strict):
    """The file that `--policy` names."""

    policy: list[RuleSpec] = key("Rules. Nothing approves what they would not.", ())
    gated: list[_Gated] = key("Tools, or {tool, args}, that must pause.", ())

    @model_validator(mode="after")
    def _has_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("`policy` is missing")
        return self
