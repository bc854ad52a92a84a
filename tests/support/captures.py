"""What real servers sent, served again over HTTP."""

import json

from tests.support import ROOT
from tests.support.library import against
from tests.support.wire import frames

CAPTURES = ROOT / "tests" / "dialects" / "captures"


def captured(name, *rules, change=lambda text: text, **keys):
    text = change((CAPTURES / f"{name}.json").read_text())
    runs = map(frames, json.loads(text)["runs"])
    return against(*runs, policy=list(rules), plugins=["dojo"], **keys)
