"""Break each guard in turn, and list the breaks that no quick test catches.

    python -m tests.mutants [PART_OF_A_PATH ...]

The guarded modules are compiled once, in memory, with a switch on every guard. A first run notes
the tests in which each switch would make a difference. Each mutant then runs only those, in a fork,
up to the first failure. A failure, a crash or a hang kills it.
"""

import ast
import builtins
import gc
import inspect
import os
import signal
import sys
import time
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from tests.support import ROOT

SOURCES = [
    "cli/signoff/core/*.py",
    "cli/signoff/matching/*.py",
    *(f"cli/signoff/driver/{name}.py" for name in ("policy", "open_gate", "actions", "pauses")),
    *(f"cli/signoff/driver/{name}.py" for name in ("deciders", "observers")),
    "cli/signoff/dialects/*.py",
    "plugins/signoff_plugins/command_operator.py",
    "plugins/signoff_plugins/dialects/*.py",
]
TESTS = ["core", "dialects", "policy", "blocks", "plugins", "scenario", "test_conversation.py"]
SLOW_SECONDS, HUNG_SECONDS = 2, 10


@dataclass(eq=False)
class Mutant:
    path: Path
    line: int
    change: str
    tests: set = field(default_factory=set)
    """Those in which it would make a difference."""

    def __str__(self):
        return f"{self.path.relative_to(ROOT)}:{self.line}: {self.change}"


class Switches:
    """What the compiled modules call, as `_switches`."""

    def __init__(self):
        self.mutants, self.on, self.test = [], None, None

    def is_on(self, number, matters=True):
        if matters and self.test:
            self.mutants[number].tests.add(self.test)
        return number == self.on

    def force(self, number, forced, value):
        return forced if self.is_on(number, bool(value) != forced) else value

    def watch(self, number, neutral, value):
        self.is_on(number, bool(value) != neutral)
        return value

    def table(self, first, entries):
        numbers = {key: first + offset for offset, key in enumerate(entries)}
        is_on = self.is_on

        class Table(dict):
            def __contains__(self, key):
                return key in numbers and not is_on(numbers[key])

            def __getitem__(self, key):
                return (entries if key in self else {})[key]

            def get(self, key, default=None):
                return entries[key] if key in self else default

        return Table(entries)


def _call(method, *args):
    nodes = [arg if isinstance(arg, ast.AST) else ast.Constant(arg) for arg in args]
    return ast.Call(ast.parse(f"_switches.{method}", mode="eval").body, nodes, [])


def _is_text(node):
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


class AddSwitches(ast.NodeTransformer):
    def __init__(self, path, mutants):
        self.path, self.mutants, self.in_function = path, mutants, False

    def add(self, change, node):
        code = ast.unparse(node)[:80]
        self.mutants.append(Mutant(self.path, node.lineno, f"{change} `{code}`"))
        return len(self.mutants) - 1

    def condition(self, node):
        # To force an `and` true is only a cruder way to drop its operands. So for `or` and false.
        ways = {ast.And: [False], ast.Or: [True]}.get(type(getattr(node, "op", 0)), [False, True])
        numbers = {way: self.add("always" if way else "never", node) for way in ways}
        node = self.visit(node)
        for way, number in numbers.items():
            node = _call("force", number, way, node)
        return node

    def visit_FunctionDef(self, node):
        outer, self.in_function = self.in_function, True
        self.generic_visit(node)
        self.in_function = outer
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_JoinedStr(self, node):
        return node  # wording

    def visit_If(self, node):
        if not self.in_function:
            return node
        test, node.test = node.test, ast.Constant(None)
        test = self.condition(test)
        # Removing an `if`'s only statement would repeat the mutant that forces it false.
        node.body[0].stands_alone = len(node.body) == 1
        self.generic_visit(node).test = test
        return node

    def visit_IfExp(self, node):
        if _is_text(node.body) and _is_text(node.orelse):
            return node  # wording
        return ast.IfExp(self.condition(node.test), self.visit(node.body), self.visit(node.orelse))

    def visit_comprehension(self, node):
        node.iter, node.ifs = self.visit(node.iter), list(map(self.condition, node.ifs))
        return node

    def visit_match_case(self, node):
        guard, node.guard = node.guard, None
        self.generic_visit(node).guard = guard and self.condition(guard)
        return node

    def visit_BoolOp(self, node):
        plain = deepcopy(node.values)
        result = node
        for index, operand in enumerate(plain):
            if isinstance(operand, ast.Constant | ast.JoinedStr | ast.Dict | ast.List | ast.Tuple):
                continue  # a default, as in `args or {}`
            number = self.add("without", operand)
            watched = self.visit(node.values[index])
            node.values[index] = _call("watch", number, isinstance(node.op, ast.And), watched)
            rest = plain[:index] + plain[index + 1 :]
            without = ast.BoolOp(node.op, rest) if rest[1:] else rest[0]
            result = ast.IfExp(_call("is_on", number, False), without, result)
        return result

    def visit_Raise(self, node):
        if getattr(node, "stands_alone", False):
            return node
        return ast.If(_call("is_on", self.add("without", node)), [ast.Pass()], [node])

    def visit_Expr(self, node):
        if isinstance(node.value, ast.Yield | ast.YieldFrom):
            return self.visit_Raise(self.generic_visit(node))
        return self.generic_visit(node)

    def visit_Call(self, node):
        """A mapping in a constant such as `Spelling({...})` is a payload, not a table."""
        return self.generic_visit(node) if self.in_function else node

    def visit_Dict(self, node):
        if self.in_function or not node.keys or None in node.keys:
            return self.generic_visit(node)
        numbers = [self.add("without the entry", key) for key in node.keys]
        return _call("table", numbers[0], self.generic_visit(node))


def load_with_switches(paths, switches):
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts[1:]): path
        for path in paths
        if path.stem != "__init__"
    }

    class Loader(SourceFileLoader):
        def get_code(self, name):
            path = modules[name]
            tree = AddSwitches(path, switches.mutants).visit(ast.parse(path.read_text()))
            return compile(ast.fix_missing_locations(tree), path, "exec")

    class Finder:
        def find_spec(self, name, path, target=None):
            if name not in modules:
                return None
            spec = PathFinder.find_spec(name, path)
            spec.loader = Loader(name, spec.origin)
            return spec

    builtins._switches = switches
    sys.meta_path.insert(0, Finder())
    for name in modules:
        import_module(name)


def is_quick(test):
    """No sleep or generated examples. Those that start a process are skipped when they try."""
    source = inspect.getsource(test.function)
    return "sleep(" not in source and not test.get_closest_marker("hypothesis")


class Runner:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, switches):
        self.switches, self.seconds = switches, {}
        sys.addaudithook(self.skip_subprocesses)

    def skip_subprocesses(self, event, _):
        if self.switches.test and event in ("subprocess.Popen", "os.fork", "os.forkpty"):
            pytest.skip("another process would not have the mutant")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if self.switches.on is not None and call.excinfo:
            os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        if session.testsfailed:
            pytest.exit("the tests could not be collected", 2)
        began, mutants = time.monotonic(), self.switches.mutants
        for test in filter(is_quick, session.items):
            self.run_unmutated(test)
        print(f"{len(mutants)} mutants, {len(self.seconds)} tests. Survivors:", flush=True)
        gc.freeze()
        survived = 0
        for mutant in self.survivors():
            survived += 1
            is_reached = mutant.tests & self.seconds.keys()
            print(f"{mutant}{'' if is_reached else ' (unreached)'}", flush=True)
        took = time.monotonic() - began
        print(f"killed {len(mutants) - survived}/{len(mutants)} in {took:.0f}s")
        return True

    def run_unmutated(self, test):
        self.switches.test = test
        reports = runtestprotocol(test, log=False)
        self.switches.test = None
        if any(report.failed for report in reports):
            print(f"left out, since it fails without any mutant: {test.nodeid}")
            test.session.testsfailed += 1
        seconds = sum(report.duration for report in reports)
        if all(report.passed for report in reports) and seconds < SLOW_SECONDS:
            self.seconds[test] = seconds

    def survivors(self):
        waiting = sorted(enumerate(self.switches.mutants), key=lambda m: (m[1].path, m[1].line))
        running = {}
        while waiting or running:
            if waiting and len(running) <= os.cpu_count():
                number, mutant = waiting.pop(0)
                running[os.fork() or self.run_mutant(number, mutant)] = mutant
                continue
            pid, status = os.wait()
            mutant = running.pop(pid)
            if status == 0:
                yield mutant

    def run_mutant(self, number, mutant):
        """In the fork, which ends with 0 only if every test passes."""
        try:
            self.switches.on = number
            # One case of each test, quickest first, before any second: like cases miss alike.
            taken, rank = Counter(), {}
            for test in sorted(mutant.tests & self.seconds.keys(), key=self.seconds.get):
                taken[test.function] += 1
                rank[test] = taken[test.function]
            for test in sorted(rank, key=rank.get):
                signal.alarm(HUNG_SECONDS)
                runtestprotocol(test, log=False)
            os._exit(0)
        finally:
            os._exit(1)


def main(parts):
    paths = [path for pattern in SOURCES for path in sorted(ROOT.glob(pattern))]
    paths = [p for p in paths if any(part in str(p.relative_to(ROOT)) for part in parts or [""])]
    if not paths:
        return f"no guarded module has {' or '.join(parts)} in its path"
    switches = Switches()
    load_with_switches(paths, switches)
    tests = [str(ROOT / "tests" / name) for name in TESTS]
    return pytest.main(
        ["-qq", "--capture=sys", "--disable-warnings", *tests], plugins=[Runner(switches)]
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
