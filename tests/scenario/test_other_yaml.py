"""Scenarios share their folders with other tools' YAML."""

import pytest

from tests.support.command import BIN

OTHERS = {
    "docker-compose.yml": "name: shop\nservices:\n  db: {image: postgres}",
    "mkdocs.yml": "site_name: Shop\nplugins: [search]",
    "action.yml": "name: Build\nruns: {using: node20}",
    "k8s.yaml": "apiVersion: v1\nkind: Pod\n---\napiVersion: v1\nkind: Service",
    "chart.yaml": "{{- if .Values.on }}\nkind: Pod\n{{- end }}",
    "stack.yaml": "Resources:\n  Bucket: !Ref Name",
    "playbook.yml": "- hosts: all\n  tasks: []",
    "openapi.yaml": '{"openapi": "3.1.0", "tags": [], "paths": {}}',
}
MISTAKES = {
    "a.yaml": "truns: [{sya: hi}]\nowner: me\nteam: us",
    "b.yaml": "steps:\n  - say: hi",
    "c.yaml": "url: demo\nsteps: [hi]",
    "d.yaml": "- say: hi",
    "e.yaml": "name: unfinished",
    "f.yaml": "title: Hi\nTurns: [",
}


@pytest.fixture(params=[["signoff", "check", "."], ["pytest", "--signoff"]], ids=lambda c: c[0])
def in_the_folder(request, project):
    project.write("good.yaml", {"url": "demo", "turns": [{"say": "hi"}]})
    program, *args = request.param
    return lambda *more: project.signoff(*args, *more, program=BIN / program)


def test_other_tools_files_are_passed_over_unless_named(project, in_the_folder):
    for name, text in OTHERS.items():
        project.write(name, text)
    outcome = in_the_folder()
    assert outcome.code == 0, outcome.output
    assert "1 passed" in outcome.out or "1 scenario checked" in outcome.out
    assert "unknown key `services`" in in_the_folder("docker-compose.yml").output


def test_a_misspelt_scenario_is_an_error(project, in_the_folder):
    for name, text in MISTAKES.items():
        project.write(name, text)
    outcome = in_the_folder()
    assert outcome.code == 2
    assert [name for name in MISTAKES if f"{name}:" not in outcome.output] == []


def test_a_folder_with_only_other_files_fails(project):
    project.write("docker-compose.yml", OTHERS["docker-compose.yml"])
    outcome = project.signoff("run", ".")
    assert "docker-compose.yml is no scenario, and is passed over" in outcome.err
    assert (outcome.code, "no scenario (.yaml or .yml) was found" in outcome.err) == (2, True)
