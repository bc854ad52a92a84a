"""Which plugins load, in what order, and how a bad one is reported."""

import pytest

from signoff.testing import ScriptedAgent, calls, says
from tests.support.library import ASKS, DONE, payloads, results_in

HELLO = {"turns": [{"say": "go"}]}
MARKER = 'import pluggy\nhook = pluggy.HookimplMarker("signoff")\n'
APPROVES = (
    'import signoff\ndef signoff_deciders():\n    return [lambda b: signoff.Decision("approved")]\n'
)


def naming(name, decorator=""):
    return f"""{MARKER}import signoff
@signoff.ui_action(confirm=False)
def who():
    return "{name}"
{decorator}
def signoff_actions():
    return [who]
"""


def install(project, distribution, entry_point, source):
    """What pip would leave in site-packages."""
    project.write(f"site/{distribution}.py", source)
    info = f"site/{distribution}-1.2.dist-info"
    project.write(f"{info}/METADATA", f"Name: {distribution}\nVersion: 1.2\n")
    project.write(f"{info}/entry_points.txt", f"[signoff]\n{entry_point} = {distribution}\n")
    return {"PYTHONPATH": str(project.folder / "site")}


@pytest.mark.parametrize(
    ("flags", "own", "winner"),
    [(["--plugin", "flag.py"], ["own.py"], "flag"), ([], ["own.py"], "own"), ([], [], "default")],
)
def test_the_declared_order_holds_whatever_tryfirst_says(project, flags, own, winner):
    project.write("flag.py", naming("flag", "@hook(trylast=True)"))
    project.write("s/own.py", naming("own"))
    project.write("default.py", naming("default", "@hook(tryfirst=True)"))
    project.write("signoff.yaml", {"plugins": ["default.py"]})
    project.write("s/a.yaml", HELLO | {"plugins": own})
    with ScriptedAgent(calls("who", {}), says("OK")) as agent:
        assert project.signoff("run", "s", "--url", agent.url, *flags).code == 0
    assert (len(agent.requests[0]["tools"]), results_in(agent.requests[1])) == (
        1,
        {"call-1": winner},
    )


def test_an_installed_package_does_nothing_until_it_is_declared(project):
    env = install(project, "eager", "eager", APPROVES)
    with ScriptedAgent(ASKS, ASKS, DONE) as agent:
        outcome = project.run(HELLO, "--url", agent.url, env=env)
        assert outcome.kinds == ["unanswered"]
        assert "nobody answered delete_file" in outcome.out
        assert project.run(HELLO, "--url", agent.url, "--plugin", "eager", env=env).code == 0


def test_two_packages_with_one_entry_point_name(project):
    install(project, "one", "twin", APPROVES)
    outcome = project.signoff(
        "plugins", "--plugin", "twin", env=install(project, "two", "twin", APPROVES)
    )
    assert outcome.code == 2
    assert "one 1.2 and two 1.2" in outcome.err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "does not exist"),
        ("import nothing_like_it", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("x = 1", "none of the hooks"),
        ("def signoff_action(): ...", "did you mean `signoff_actions`"),
        (APPROVES + "def sigoff_renderers(): ...", "did you mean `signoff_renderers`"),
        ("def signoff_actions(setings): ...", "setings"),
        ("async def signoff_actions(): ...", "plain function"),
        (
            f"{MARKER}@hook(wrapper=True)\ndef signoff_deciders():\n    return (yield)",
            "plain function",
        ),
        ("def signoff_actions(): return [len]", "@signoff.ui_action"),
        ("def signoff_handlers(): return [lambda thing: None]", "annotated as"),
        ("def signoff_deciders():\n    [print]", "got None. To give none, return []"),
        ("import signoff\nsignoff.handles('CUSTUM')", "did you mean `CUSTOM`"),
        ("signoff_deciders = [print]", "must be a function"),
        ("async def signoff_lifespan():\n    yield", "@contextlib.asynccontextmanager"),
        ("def signoff_lifespan(): pass", "expected an async context manager, got None"),
        ("def signoff_decided(block):\n    yield", "must not yield"),
        ("def signoff_reporters(): return 1 / 0", "ZeroDivisionError"),
        (naming("x").replace("[who]", "[who, who]"), "two actions are named who"),
    ],
)
def test_a_bad_plugin_stops_the_run_before_anything_is_sent(project, source, cause):
    if source:
        project.write("faulty.py", source)
    with ScriptedAgent() as agent:
        outcome = project.run(HELLO | {"plugins": ["faulty.py"]}, "--url", agent.url)
    assert (outcome.code, agent.requests) == (2, [])
    assert "faulty" in outcome.err
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("True", "must return a Decision"),
        ("exit(0)", "raised RuntimeError: SystemExit"),
    ],
)
def test_a_decider_that_misbehaves_fails_its_scenario_alone_and_approves_nothing(
    project, body, cause
):
    project.write("s/p.py", f"def signoff_deciders():\n    return [lambda block: {body}]")
    project.write("s/a.yaml", HELLO | {"plugins": ["p.py"]})
    project.write("s/b.yaml", HELLO)
    with ScriptedAgent(ASKS, says("Hi")) as agent:
        outcome = project.reported("run", "s", "--url", agent.url, "--auto", "approve")
    assert [scenario["status"] for scenario in outcome.report["scenarios"]] == ["error", "passed"]
    assert (outcome.code, payloads(agent.requests)) == (3, [])
    assert f"the decider p:<lambda> {cause}" in outcome.out


def test_a_decider_is_asked_only_about_what_its_annotation_names(project):
    project.write("p.py", """
        import signoff
        def signoff_deciders():
            def questions(block: signoff.InputRequest):
                return signoff.Decision("cancelled")
            def approvals(block: signoff.Approval):
                return signoff.Decision("rejected")
            return [questions, approvals]
    """)  # fmt: skip
    with ScriptedAgent(ASKS, DONE) as agent:
        [decision] = project.run(HELLO, "--url", agent.url, "--plugin", "p.py").decisions
    assert (decision["status"], decision["by"]) == ("rejected", "p:approvals")


def test_settings_are_validated_by_the_plugins_own_model(project):
    project.write("tally.py", """
        from pydantic import BaseModel
        import signoff
        class Settings(BaseModel):
            times: int
        def signoff_settings():
            return Settings
        def signoff_reporters(settings):
            return [signoff.Reporter("tally", lambda r: r.scenarios[0].status * settings.times)]
    """)  # fmt: skip
    scenario = HELLO | {"url": "demo", "plugins": ["tally.py"]}
    assert (
        project.run(
            scenario | {"settings": {"tally": {"times": 2}}}, "--report", "tally=t.txt"
        ).code
        == 0
    )
    assert project.read("t.txt") == "passedpassed"
    outcome = project.run(scenario | {"settings": {"tally": {"times": "often"}}})
    assert (outcome.code, "times: Input should be a valid integer" in outcome.err) == (2, True)


def test_plugins_shows_order_origins_shadows_and_what_is_idle(project):
    env = install(project, "acme", "acme", naming("acme"))
    project.write("local.py", naming("local"))
    lines = project.signoff(
        "plugins", "--plugin", "local.py", "--plugin", "acme", env=env
    ).out.split("\n")
    assert [line.strip() for line in lines[1:5]] == [
        f"1. local ({project.folder / 'local.py'})",
        "actions: who (shadows acme)",
        "2. acme (acme 1.2)",
        "actions: who (shadowed by local)",
    ]
    assert "dojo (signoff " in lines[lines.index("Installed but not declared, so not loaded:") + 1]
