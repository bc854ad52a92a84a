"""What must hold for every stream, every policy and every batch."""

import json
import re
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.testing import approval, calls, pauses, returns, says
from tests.support.command import Project
from tests.support.library import ASKS, DONE, against, kinds, play
from tests.support.streams import SEEDED, json_values, valid_events
from tests.support.wire import Wire, frames, run

IDS = {"threadId": "t", "runId": "r"}


def gist(result):
    return kinds(result), result.warnings, result.messages[1:], result.state, result.turns[0].text


@settings(SEEDED, max_examples=60)
@given(valid_events(), st.sampled_from(["\n", "\r\n", "\r"]), st.data())
def test_however_a_stream_is_cut_into_chunks_the_result_is_the_same(events, newline, data):
    events = events + says("The end.", "last")
    whole = [{"type": "RUN_STARTED", **IDS}, *events, {"type": "RUN_FINISHED", **IDS}]
    body = "".join(
        f"data: {json.dumps(e, ensure_ascii=False)}{newline * 2}" for e in whole
    ).encode()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(body)), max_size=25)))

    def slowly(request):
        def chunks():
            for start, end in pairwise([0, *cuts, len(body)]):
                wire.closing.wait(0.001)  # or the client would read them as one
                yield body[start:end]

        request.reply(chunks())

    with Wire(run(events), slowly) as wire:
        clean, chopped = play(wire.url), play(wire.url)
    assert clean.passed
    assert gist(chopped) == gist(clean)


def _places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*path, key))


_CAPTURES = sorted((Path(__file__).parent / "dialects" / "captures").glob("*.json"))
_PAUSING_RUNS = [json.loads(path.read_text())["runs"][0] for path in _CAPTURES]


@settings(SEEDED, max_examples=400)
@given(st.sampled_from(_PAUSING_RUNS) | valid_events().map(lambda events: events + ASKS), st.data())
def test_any_json_anywhere_gives_a_result_or_a_clear_error(events, data):
    framed = events if events[0]["type"] == "RUN_STARTED" else [{"type": "RUN_STARTED"}, *events]
    stream = json.loads(json.dumps([e | IDS if "RUN_" in e["type"] else e for e in framed]))
    *parents, last = data.draw(st.sampled_from(list(_places(stream))[1:]))
    holder = stream
    for key in parents:
        holder = holder[key]
    holder[last] = data.draw(json_values)
    result, _ = against(frames(stream), DONE, auto="approve", plugins=["dojo"])
    assert "plugin" not in kinds(result), result.explanation


_tools, _paths = st.sampled_from(["delete", "deploy", "read"]), st.sampled_from(["a", "b", "c"])
_conditions = {
    "tool": _tools | st.sampled_from(["de*", "*"]),
    "args": st.fixed_dictionaries({"path": _paths}),
}
_verdicts = st.sampled_from(["approve", "approve", "reject", "cancel", "ask", "fail"])
_rules = st.lists(
    st.fixed_dictionaries({"do": _verdicts}, optional=_conditions)
    | st.fixed_dictionaries(
        {"do": st.just("approve"), "edit": _conditions["args"]}, optional=_conditions
    ),
    max_size=3,
)


def _first(rules, tool, path):
    def fits(rule):
        return (
            fnmatchcase(tool, rule.get("tool", "*"))
            and rule.get("args", {"path": path})["path"] == path
        )

    return next(filter(fits, rules), {})


@settings(SEEDED, max_examples=300)
@given(
    st.lists(st.tuples(_tools, _paths), min_size=1, max_size=3),
    _rules,
    _rules,
    st.sampled_from([None, "approve", "reject"]),
)
def test_a_yes_is_sent_only_for_what_was_approved(batch, own, binding, auto):
    proposals = [
        e for n, (tool, path) in enumerate(batch) for e in calls(tool, {"path": path}, f"c{n}")
    ]
    asks = proposals + pauses(*(approval(f"c{n}") for n in range(len(batch))))
    # The server asks the same again, so that a second answer would show.
    _, requests = against(asks, policy=own, binding=binding, auto=auto)
    entries = [entry for request in requests for entry in request.get("resume", ())]
    assert len(entries) in (0, len(batch))
    assert len({entry["interruptId"] for entry in entries}) == len(entries)
    for entry, (tool, path) in zip(entries, batch, strict=False):
        rule = _first(own + binding, tool, path)
        runs_with = rule.get("edit", {"path": path})["path"]
        refused = any(
            _first(binding, tool, each).get("do") in ("reject", "cancel", "fail")
            for each in (path, runs_with)
        )
        allowed = rule.get("do", auto) == "approve" and not refused
        assert entry.get("payload", {}).get("approved", False) is allowed


@settings(SEEDED, max_examples=3)
@given(st.lists(st.tuples(valid_events(), valid_events(), _verdicts), min_size=8, max_size=8))
def test_a_replay_gives_the_same_report_as_its_recording(conversations):
    def respond(request):
        before, after, _ = conversations[int(request.json["messages"][0]["content"])]
        request.reply(
            run(returns("ok"), after, says("end", "z"))
            if "resume" in request.json
            else run(before, ASKS)
        )

    def timeless(outcome):
        return re.sub(
            r'"((first_token_)?seconds|started_at)": [^,}]+', "", json.dumps(outcome.report)
        )

    with TemporaryDirectory() as folder:
        project = Project(Path(folder))
        with Wire(respond) as wire:
            for n, (*_, verdict) in enumerate(conversations):
                project.write(
                    f"s/{n}.yaml",
                    {"url": wire.url, "policy": [{"do": verdict}], "turns": [{"say": str(n)}]},
                )
            live = project.reported("run", "s", "--record", "tapes")
        assert timeless(project.reported("run", "s", "--replay", "tapes")) == timeless(live)
