# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = [
#     "ag-ui-crewai==1.0.0",
#     "crewai==1.15.56",
#     "litellm==1.116.0",
#     "ag-ui-protocol==1.0.0",
#     "fastapi==0.115.14",
#     "uvicorn==0.58.0",
# ]
# ///
"""A CrewAI flow with a scripted model, served over AG-UI.

The last user message picks the script. GET /effects lists the delete_file calls that ran (no
file is touched). One @human_feedback step reviews all the delete_file calls of a reply, and
another asks for a colour as free text. POST /legacy reports a pause by a CUSTOM event, as the
adapter does by default, POST /structured by the outcome, and POST /both by both.

The model is this server's own /v1/chat/completions, which CrewAI reaches through LiteLLM.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from typing import Any
from uuid import uuid4

os.environ["CREWAI_DISABLE_TELEMETRY"] = "true"
os.environ["CREWAI_DISABLE_VERSION_CHECK"] = "true"
os.environ["CREWAI_TRACING_ENABLED"] = "false"
os.environ["CREWAI_STORAGE_DIR"] = tempfile.mkdtemp(prefix="crewai-")
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["OTEL_SDK_DISABLED"] = "true"
os.environ["OPENAI_API_KEY"] = "scripted"

import litellm
import uvicorn
from ag_ui_crewai import (
    CopilotKitState,
    add_crewai_flow_fastapi_endpoint,
    agui_feedback_provider,
    copilotkit_emit_tool_result,
    copilotkit_stream,
)
from crewai.flow.flow import Flow, listen, router, start
from crewai.flow.human_feedback import HumanFeedbackResult, human_feedback
from fastapi import Response
from fastapi.responses import JSONResponse
from script import app, call_id, effects, next_step

MODEL = "openai/gpt-4o"


def scripted_deltas(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    prompt = ""
    results: list[str] = []
    for message in messages:
        if message["role"] == "user":
            prompt, results = message["content"], []
        elif message["role"] == "tool":
            results.append(message["content"])
    chunks, calls = next_step(prompt, results)
    deltas: list[dict[str, Any]] = [{"content": chunk} for chunk in chunks]
    for index, (name, args) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(args)}
        call = {"index": index, "id": call_id(), "type": "function", "function": function}
        deltas.append({"tool_calls": [call]})
    return deltas


@app.post("/v1/chat/completions")
def complete(request: dict[str, Any]) -> Response:
    reply = {"id": uuid4().hex, "created": 0, "model": request["model"]}
    if not request.get("stream"):
        # CrewAI asks which option an unlisted answer means. The worst reply shows up any guess.
        message = {"role": "assistant", "content": json.dumps({"outcome": "approved"})}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return JSONResponse(reply | {"object": "chat.completion", "choices": [choice]})
    deltas = scripted_deltas(request["messages"])
    choices: list[dict[str, Any]] = [{"delta": delta} for delta in deltas]
    choices += [{"delta": {}, "finish_reason": "stop" if "content" in deltas[0] else "tool_calls"}]
    reply["object"] = "chat.completion.chunk"
    lines = [json.dumps(reply | {"choices": [choice | {"index": 0}]}) for choice in choices]
    body = "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])
    return Response(body, media_type="text/event-stream")


def delete_file(path: str) -> str:
    effects.append({"path": path})
    return f"Deleted {path}"


class Fixture(Flow[CopilotKitState]):
    _skip_auto_memory = True  # the adapter cannot copy the default memory, and fails every run

    @start()
    async def think(self) -> None:
        await self._reply()
        await self._execute("get_weather", lambda city: f"Sunny in {city}")

    @router(think)
    def next_stop(self) -> str:
        waiting = {name for name, _ in self._unanswered().values()}
        if "delete_file" in waiting:
            return "needs_review"
        return "needs_colour" if "ask_colour" in waiting else "finished"

    @listen("needs_review")
    @human_feedback(
        message="Delete these files?",
        emit=["approved", "rejected"],
        llm=MODEL,
        provider=agui_feedback_provider,
    )
    def review(self) -> list[dict[str, str]]:
        return [args for name, args in self._unanswered().values() if name == "delete_file"]

    @listen("approved")
    async def go_ahead(self) -> None:
        await self._execute("delete_file", delete_file)

    @listen("rejected")
    async def hold_back(self) -> None:
        await self._execute("delete_file", lambda path: f"The user kept {path}")

    @listen("needs_colour")
    @human_feedback(message="Which colour?", provider=agui_feedback_provider)
    def ask(self) -> str:
        return "The default is blue."

    @listen(ask)
    async def use_colour(self, answer: HumanFeedbackResult) -> None:
        await self._execute("ask_colour", lambda: f"Colour: {answer.feedback}")

    async def _reply(self) -> None:
        stream = await litellm.acompletion(
            MODEL, self.state.messages, tools=self.state.copilotkit.actions or None, stream=True
        )
        [choice] = (await copilotkit_stream(stream)).choices
        self.state.messages.append(choice.message.model_dump(exclude_none=True))

    def _unanswered(self) -> dict[str, tuple[str, dict[str, str]]]:
        """The name and arguments of each call that has no result, by its id."""
        calls = {}
        for message in self.state.messages:
            for call in message.get("tool_calls") or ():
                function = call["function"]
                calls[call["id"]] = function["name"], json.loads(function["arguments"])
            calls.pop(message.get("tool_call_id"), None)
        return calls

    async def _execute(self, tool: str, run: Callable[..., str]) -> None:
        """Answer the calls to one tool. The model goes on once no call is left waiting."""
        calls = {id_: args for id_, (name, args) in self._unanswered().items() if name == tool}
        for id_, args in calls.items():
            result = {
                "id": uuid4().hex,
                "role": "tool",
                "tool_call_id": id_,
                "content": run(**args),
            }
            self.state.messages.append(result)
            await copilotkit_emit_tool_result(id_, result["content"], message_id=result["id"])
        if calls and not self._unanswered():
            await self._reply()


add_crewai_flow_fastapi_endpoint(app, Fixture(), "/legacy")
add_crewai_flow_fastapi_endpoint(app, Fixture(), "/both", emit_interrupt_outcome=True)
add_crewai_flow_fastapi_endpoint(
    app, Fixture(), "/structured", enable_legacy_on_interrupt_event=False
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    port = parser.parse_args().port
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{port}/v1"
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")
