"""Recordings as an agent: each request gets the branch that was recorded for its decision."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from signoff.agents.events import fails, whole_run
from signoff.agents.server import Frame
from signoff.recording.format import Exchange, Recording, RequestSummary
from signoff.values import Json, Obj, brief, dig, same


@dataclass
class _Cursor:
    """A place in a recording that a thread could be at."""

    recording: Recording
    index: int
    served_as: dict[str, str] = field(default_factory=dict)
    """The ids that the client got for this recording's ids. Each recording has its own."""

    @property
    def exchange(self) -> Exchange:
        return self.recording.exchanges[self.index]

    def translate(self, value: Json) -> Json:
        """The value with the ids that the client knows in place of the recorded ones."""
        changed = [re.escape(old) for old, new in self.served_as.items() if old != new]
        if not changed:
            return value
        quoted_id = re.compile(f'(?<=")({"|".join(changed)})(?=\\\\*")')  # also in nested JSON
        text = json.dumps(value, ensure_ascii=False)
        return json.loads(quoted_id.sub(lambda found: self.served_as[found[0]], text))


class Branches:
    """An agent that answers each request with the recorded exchange that fits it."""

    def __init__(
        self, recordings: Sequence[Recording], paced: bool, reason_keys: Collection[str]
    ) -> None:
        self._recordings, self._paced, self._reason_keys = recordings, paced, reason_keys
        self._cursors: dict[str, list[_Cursor]] = {}
        self._used_ids: defaultdict[str, set[str]] = defaultdict(set)

    def respond(self, request: Obj) -> Iterator[Frame]:
        thread = request["threadId"]
        results = [message for message in request["messages"] if message["role"] == "tool"]
        asked = RequestSummary.of(request, results, {})
        last = (request["messages"] or [{}])[-1]
        is_new_turn = last.get("role") == "user" and not asked.resume
        # Any recorded turn can be begun at any time, but an answer must follow its own pause.
        candidates = self._cursors.get(thread, []) + (self._turn_starts() if is_new_turn else [])
        for ignored in ((), self._reason_keys):
            if fitting := [cursor for cursor in candidates if _fits(cursor, asked, ignored)]:
                return self._play(request, fitting)
        if is_new_turn:
            known = sorted({str(cursor.exchange.request.say) for cursor in self._turn_starts()})
            message = f"No recording has this message. Try: {brief(known)}."
        else:
            message = f"No recording has this answer: {brief(asked.resume or asked.results[-1:])}."
        return iter(whole_run(request, fails(message)))

    def _turn_starts(self) -> list[_Cursor]:
        return [
            _Cursor(recording, n)
            for recording in self._recordings
            for n, exchange in enumerate(recording.exchanges)
            if list(exchange.request.as_written()) == ["say"]
        ]

    def _play(self, request: Obj, fitting: list[_Cursor]) -> Iterator[Frame]:
        thread, chosen = request["threadId"], fitting[0]
        exchange, used = chosen.exchange, self._used_ids[thread]
        for recorded in (id_ for ids in _ids(exchange).values() for id_ in ids):
            if recorded not in chosen.served_as:  # a turn that is played again needs new ids
                chosen.served_as[recorded] = (
                    f"{recorded}-{len(used)}" if recorded in used else recorded
                )
                used.add(chosen.served_as[recorded])
        alike = [cursor for cursor in fitting if _calls(cursor.exchange) == _calls(exchange)]
        for cursor in alike[1:]:
            for kind, ids in _ids(cursor.exchange).items():
                served = map(chosen.served_as.__getitem__, _ids(exchange)[kind])
                cursor.served_as |= dict(zip(ids, served, strict=False))
        self._cursors[thread] = [
            _Cursor(cursor.recording, cursor.index + 1, cursor.served_as)
            for cursor in alike
            if cursor.index + 1 < len(cursor.recording.exchanges)
        ]
        return self._frames(request, exchange, chosen.translate(exchange.events))

    def _frames(self, request: Obj, exchange: Exchange, events: list[Json]) -> Iterator[Frame]:
        waits = iter(exchange.pace_ms if self._paced else ())
        for event in events:
            yield next(waits, 0) / 1000
            if dig(event, "type") in ("RUN_STARTED", "RUN_FINISHED"):
                event = event | {"threadId": request["threadId"], "runId": request["runId"]}
            if interrupts := dig(event, "outcome", "interrupts"):
                renewed = [_renewed(interrupt, exchange.at) for interrupt in interrupts]
                event = event | {"outcome": event["outcome"] | {"interrupts": renewed}}
            yield event


def _fits(cursor: _Cursor, asked: RequestSummary, ignored: Collection[str]) -> bool:
    """Whether a request says what the recorded one did, apart from the `ignored` keys."""
    recorded = RequestSummary(**cursor.translate(dict(cursor.exchange.request)))

    def gist(value: Json) -> Json:
        return _without_reasons(value, ignored)

    def answers(summary: RequestSummary) -> Obj:
        return {e["interruptId"]: [e["status"], gist(e.get("payload"))] for e in summary.resume}

    given = {(r["toolCallId"], json.dumps(gist(_decoded(r["content"])))) for r in asked.results}
    needed = {(r["toolCallId"], json.dumps(gist(_decoded(r["content"])))) for r in recorded.results}
    props = {key: asked.forwarded_props.get(key) for key in recorded.forwarded_props}
    return (
        recorded.say == asked.say
        and same(answers(recorded), answers(asked))
        and same(gist(recorded.forwarded_props), gist(props))
        and needed <= given
    )


def _without_reasons(value: Json, keys: Collection[str]) -> Json:
    """An answer less its reasons, which do not change the decision. Edits are kept whole."""
    if isinstance(value, list):
        return [_without_reasons(item, keys) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: item if key.startswith("edit") else _without_reasons(item, keys)
        for key, item in sorted(value.items())
        if not (key in keys and isinstance(item, str))
    }


def _decoded(content: Json) -> Json:
    with suppress(ValueError, TypeError):
        return json.loads(content)
    return content


def _ids(exchange: Exchange) -> dict[str, list[str]]:
    """The ids that a server made up, by kind and in order of appearance."""
    found: dict[str, list[Json]] = {"call": [], "interrupt": [], "message": [], "raw": []}
    for event in exchange.events:
        found["call"].append(dig(event, "toolCallId"))
        found["message"] += [dig(event, "messageId"), dig(event, "parentMessageId")]
        interrupts = dig(event, "outcome", "interrupts") or [dig(event, "rawEvent")]
        found["interrupt"] += [dig(interrupt, "id") for interrupt in interrupts]
        found["raw"] += _ids_within(dig(event, "rawEvent"))
    return {
        kind: list(dict.fromkeys(id_ for id_ in ids if id_ and isinstance(id_, str)))
        for kind, ids in found.items()
    }


def _ids_within(raw: Json) -> Iterator[Json]:
    """The `requestId`s of a `rawEvent`: an answer is addressed to one where no interrupt came."""
    if isinstance(raw, dict):
        yield raw.get("requestId")
        raw = list(raw.values())
    for item in raw if isinstance(raw, list) else ():
        yield from _ids_within(item)


def _calls(exchange: Exchange) -> list[Json]:
    """What an exchange proposed, without ids. Branches of one conversation agree on this."""
    parts = [e for e in exchange.events if str(dig(e, "type")).startswith("TOOL_CALL")]
    text = "".join(f"{e.get('toolCallName', '')}{e.get('delta', '')}" for e in parts)
    ids = _ids(exchange)
    for id_ in ids["call"]:  # a framework's own calls quote the ids of others
        text = text.replace(id_, "")
    return [text, len(ids["interrupt"])]


def _renewed(interrupt: Json, recorded_at: datetime) -> Json:
    """An interrupt with as long to live as it had then."""
    with suppress(ValueError, TypeError, OverflowError):
        lifetime = datetime.fromisoformat(dig(interrupt, "expiresAt")) - recorded_at
        return interrupt | {"expiresAt": (datetime.now(UTC) + lifetime).isoformat()}
    return interrupt
