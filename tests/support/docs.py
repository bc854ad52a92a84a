"""The examples in the manual's pages.

A Python, YAML or text example that starts with `# NAME` is a file. A `sh` example must succeed.
In a `console` example, each `$` line is a command and the rest is its real output, where `...` on a
line of its own stands for any lines.

`python -m tests.support.docs PAGE...` writes today's output into each `console` example that
differs from it.
"""

import os
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import ROOT
from tests.support.command import BIN, Project

_NEXT = "==== next command ===="
_VARYING = [
    r"\d+\.\d+ s\b",
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"\b[0-9a-f]{10}\b",
    r"(?<=pyd_ai_)[0-9a-f]{32}",
    r"\d{4}-\d\d-\d\dT[\d:.+]+",
    r"(?<=127\.0\.0\.1:)\d+",
    r"(?<=passed in )[\d.]+s",
]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def links(page):
    """Where the page's links lead, leaving out those to other sites."""
    return re.findall(r"\]\((?!http)([^)\s]+)\)", _prose(page))


def anchors(page):
    """The anchors that GitHub makes from the page's headings."""
    found, seen = set(), Counter()
    for heading in re.findall(r"(?m)^#+ (.+)", _prose(page)):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        found.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return found


def _prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", (ROOT / page).read_text())


def write_files(project, page):
    for code in blocks(page, "(?:python|yaml)"):
        if name := re.match(r"# ([\w./-]+\.(py|yaml))\n", code):
            project.write(name[1], code)


@dataclass
class Command:
    text: str
    shown: str
    """The output as the page has it."""
    printed: str = ""

    @property
    def is_true_to_life(self):
        lines = _steady(self.shown).splitlines()
        pattern = "".join(r"(.*\n)*?" if ln == "..." else f"{re.escape(ln)}\n" for ln in lines)
        return bool(re.fullmatch(pattern, _steady(self.printed)))


def examples(page):
    """The language and the text of each of a page's code blocks."""
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / page).read_text())


def run_page(project, page, path=BIN):
    """Run a page's examples in order, in one shell. Gives the outcome and each `$` command."""
    return run_examples(project, examples(page), path)


def run_examples(project, chosen, path=BIN):
    """Like `run_page`, for some of a page's examples."""
    script, commands = [], []
    for language, code in chosen:
        name = re.match(r"# ([\w./-]+\.(py|yaml|txt))\n", code)
        if language in ("python", "yaml", "text") and name:
            script.append(f"mkdir -p {Path(name[1]).parent}; cat >{name[1]} <<'EOF'\n{code}EOF")
        elif language == "sh":
            script.append(f"set -e; {{\n{code}}} >&2; set +e")
        elif language == "console":
            for text, shown in re.findall(r"(?ms)^\$ (.*?(?<!\\))\n(.*?)(?=^\$ |\Z)", code):
                commands.append(Command(text, shown))
                script.append(f"{{ {text}\n}} 2>&1; s=$?; echo '{_NEXT}'; (exit $s)")
    env = {"PATH": f"{path}:{os.environ['PATH']}", "COLUMNS": "100", "LOGNAME": "ci"}
    outcome = project.signoff("-c", "\n".join([*script, "true"]), program="sh", env=env)
    for command, printed in zip(commands, outcome.out.split(f"{_NEXT}\n"), strict=False):
        lines = printed.replace(f"{project.folder}/", "").rstrip().splitlines()
        command.printed = "".join(f"{line.rstrip()}\n" for line in lines)
    return outcome, commands


def is_quoted_from(quotation, output):
    """Whether the output has these words, however they are wrapped."""
    return " ".join(_steady(quotation).split()) in " ".join(_steady(output).split())


def _steady(text):
    """Without the times, ids and ports, which differ from run to run."""
    return re.sub("|".join(_VARYING), "#", text.rstrip() + "\n" if text.strip() else "")


def _update(page):
    with TemporaryDirectory() as folder:
        outcome, commands = run_page(Project(Path(folder).resolve()), page)
    if outcome.code:
        sys.exit(f"{page}: an example failed\n{outcome.err}")
    text, position = (ROOT / page).read_text(), 0
    for command in commands:
        old = f"$ {command.text}\n{command.shown}"
        new = old if command.is_true_to_life else f"$ {command.text}\n{command.printed}"
        start = text.index(old, position)
        text, position = text[:start] + new + text[start + len(old) :], start + len(new)
    (ROOT / page).write_text(text)


if __name__ == "__main__":
    for each in sys.argv[1:]:
        _update(each)
