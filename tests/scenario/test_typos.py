"""A policy file never means something else than what was typed."""

import asyncio

import pytest

import signoff

DELETE = {"url": "demo", "turns": [{"say": "delete a.txt"}]}


def refusing(*lines):
    return "policy:\n  - do: reject\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (refusing("args: {force:true}"), 3, "`force:true` is read as a key with no value"),
        (refusing("args: {amount: {gt: 1,000}}"), 3, "write 1000 for 1,000"),
        (refusing("args: {env: prod, staging}"), 3, "`staging` is read as a key"),
        (refusing("args:", "  channel: #general"), 4, "Quote one that starts with #"),
        (refusing("tool: “delete_file”"), 3, "curly quotes"),
        (refusing("args: {path: {in: [a, “b”]}}"), 3, "curly quotes"),
        (refusing("tool: delete_file\u200b"), 3, "invisible character"),
        (refusing("args:", "  \xa0\xa0env: prod"), 4, "invisible character"),
        (refusing(r'args: {cmd: {search: "\brm\b"}}'), 3, "Use single quotes"),
        (refusing(r'args: {path: "C:\temp"}'), 3, "Use single quotes"),
        (refusing("args: {zip: 01234}"), 3, "read as the number 1234"),
        (refusing("tool: delete_file# never"), 3, "the name of one tool"),
        ("gated:\n  - run_sql\n    - refund\n", 2, "the name of one tool"),
        ("gated: [{tool: refund, args: {id: 007}}]", 1, "read as the number 7"),
        ("```yaml\npolicy: []\n```\n", 1, "code fence"),
    ],
)
def test_a_typo_that_would_miss_in_silence_is_an_error(project, text, line, cause):
    scenario, policy = project.write("a.yaml", DELETE), project.write("rules.yaml", text.encode())
    with pytest.raises(signoff.UsageError) as error:
        asyncio.run(signoff.run_scenario(scenario, policy=policy))
    assert cause in error.value.message
    assert error.value.place.line == line


def test_the_fixes_that_the_messages_name_are_accepted(project):
    args = r"""{a: null, b: "#x", c: "“x”", d: '\brm', e: "007", f: 0, g: "a\nb", h: it’s}"""  # noqa: RUF001
    project.write("rules.yaml", refusing('tool: "Send mail"', f"args: {args}").encode())
    project.write("a.yaml", "state: {é😀: é, b: }\r\nturns:\r\n  - say: “hi”\r\n".encode())
    outcome = project.signoff("check", "a.yaml", "--policy", "rules.yaml")
    assert outcome.code == 0, outcome.output
