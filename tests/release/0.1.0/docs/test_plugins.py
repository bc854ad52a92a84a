# test_plugins.py
from signoff.testing import ScriptedAgent, approval, calls, converse, pauses, render, returns, says

REJECT = [{"do": "reject", "reason": "no"}]


def test_the_weather_is_drawn():
    with ScriptedAgent(
        calls("get_weather", {"city": "Oslo"}) + returns({"temperature": 3})
    ) as agent:
        turn = converse(agent.url, "weather?", plugins=["weather.py"])
    assert render(turn.blocks[0], plugins=["weather.py"]) == "Oslo: 3 °C\n"


def test_a_budget_can_be_refused():
    with ScriptedAgent([{"type": "CUSTOM", "name": "budget", "value": 40}], says("OK")) as agent:
        converse(agent.url, "shop", plugins=["budget.py"], policy=REJECT)
    assert agent.requests[1]["messages"][-1]["content"] == "Stop."


def test_acme_gets_its_own_no():
    with ScriptedAgent(calls("rm", {}) + pauses(approval(reason="acme:gate")), []) as agent:
        converse(agent.url, "tidy", plugins=["acme.py"], policy=REJECT)
    assert agent.requests[1]["resume"][0]["payload"] == {"verdict": "stop", "why": "no"}
