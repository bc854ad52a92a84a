from pathlib import Path
from typing import Any

from signoff.testing import ScriptedAgent, approval, calls, converse, pauses, render, says


def shown(root: Path, **args: str) -> str:
    settings: dict[str, Any] = {
        "plugins": ["file-diff"],
        "settings": {"file-diff": {"root": str(root)}},
    }
    with ScriptedAgent(calls("write_file", args) + pauses(approval()), says("OK")) as agent:
        turn = converse(agent.url, "write it", policy=[{"do": "reject"}], **settings)
    return render(turn.blocks[0], **settings)


def test_a_change_is_a_diff(tmp_path: Path) -> None:
    (tmp_path / "menu.txt").write_text("soup\nfish\n")
    assert " soup\n-fish\n+pasta\n" in shown(tmp_path, path="menu.txt", content="soup\npasta\n")

    (tmp_path / "Makefile").write_text("all:\n\tbuild\n\ttest\n")
    screen = shown(tmp_path, path="Makefile", content="all:\n\tbuild\n    test\n")
    assert " all:\n \\tbuild\n-\\ttest\n+    test\n" in screen


def test_a_new_file_is_all_additions(tmp_path: Path) -> None:
    assert "Create new.txt\n@@ -0,0 +1 @@\n+hello" in shown(
        tmp_path, path="new.txt", content="hello"
    )


def test_no_file_outside_the_root_is_read(tmp_path: Path) -> None:
    (tmp_path / "private.txt").write_text("not for the screen")
    screen = shown(tmp_path / "workspace", path="../private.txt", content="gone")
    assert 'content: "gone"' in screen
    assert "not for the screen" not in screen


def test_further_arguments_are_never_hidden(tmp_path: Path) -> None:
    assert 'mode: "0777"' in shown(tmp_path, path="a.sh", content="ls", mode="0777")
