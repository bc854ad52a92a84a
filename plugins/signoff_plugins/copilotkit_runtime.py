"""The CopilotKit runtime: from a front end's `runtimeUrl` to one of the agents behind it."""

from urllib.parse import quote, urlsplit

from signoff import Ask, Gateway, Json, Obj, Route, TransportError, dig


class CopilotKitRuntime(Gateway):
    """The gateway to a runtime's agents.

    A runtime has a path for each agent (multi-route), or takes runs in an envelope (single-route).
    """

    name = "CopilotKit runtime"

    def turned_away(self, status: int, body: Json) -> bool:
        if status == 404:
            return bool(dig(body, "error") == "Not found")
        return bool(dig(body, "message") == "Missing method field")

    async def route(self, url: str, agent: str | None, ask: Ask) -> Route | None:
        agents = _agents_in(await ask(url, {"method": "info"}))
        is_single_route = agents is not None
        if agents is None:
            agents = _agents_in(await ask(_join_path(url, "info"), None))
        if agents is None:
            return None

        chosen = _choose_agent(agent, list(agents))
        _refuse_another_agents_path(url, chosen, list(agents))
        # Any other agent is a framework's, whose events the runtime only passes on.
        is_built_in = dig(agents[chosen], "className") in ("BuiltInAgent", "BasicAgent")
        dialect = "copilotkit" if is_built_in else None
        if is_single_route:
            envelope = {"method": "agent/run", "params": {"agentId": chosen}}
            return Route(url, lambda run: envelope | {"body": run}, dialect)
        return Route(_join_path(url, f"agent/{quote(chosen, safe='')}/run"), dialect=dialect)


def _agents_in(info: Json) -> Obj | None:
    """The agents by id, if this is a runtime's description of itself."""
    agents = dig(info, "agents")
    return agents if isinstance(agents, dict) and isinstance(dig(info, "version"), str) else None


def _join_path(url: str, path: str) -> str:
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{path}").geturl()


def _choose_agent(wanted: str | None, ids: list[str]) -> str:
    if not ids:
        raise TransportError("the CopilotKit runtime has no agents")
    chosen = wanted or (ids[0] if len(ids) == 1 else "default")
    if chosen not in ids:
        lack = f"no agent `{wanted}`" if wanted else "several agents, and none is `default`"
        raise TransportError(
            f"the CopilotKit runtime has {lack}. Set `agent` or --agent to one of: {', '.join(ids)}"
        )
    return chosen


def _refuse_another_agents_path(url: str, chosen: str, ids: list[str]) -> None:
    """The runtime answers below any path, so a half-written run URL would reach the wrong agent."""
    for other in ids:
        if other != chosen and f"/agent/{quote(other, safe='')}/" in f"{urlsplit(url).path}/":
            raise TransportError(
                f"the `url` names the agent `{other}`, but the run would go to `{chosen}`. "
                "End the `url` before /agent/, and pick one with `agent` or --agent"
            )


def signoff_gateways() -> list[Gateway]:
    return [CopilotKitRuntime()]
