"""A new plugin project, from the files in `template/`."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from signoff.errors import UsageError
from signoff.files import write_atomically

_LAYOUT = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "plugin.py": "src/{module}/__init__.py",
    "scenario.yaml": "scenarios/first.yaml",
    "test_plugin.py": "tests/test_plugin.py",
}


def write_project(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z]([\w-]*[A-Za-z0-9])?", name, re.ASCII):
        raise UsageError(
            "a plugin's name starts with a letter and has only letters, digits, - and _"
        )
    if Path(name).exists():
        raise UsageError(f"./{name} exists, and is not overwritten")
    module = f"signoff_{name.lower().replace('-', '_')}_plugin"
    for source, target in _LAYOUT.items():
        text = files("signoff.plugins").joinpath("template", f"{source}.tmpl").read_text("utf-8")
        path = Path(name, target.format(module=module))
        write_atomically(path, Template(text).substitute(name=name, module=module))
