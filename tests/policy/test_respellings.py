"""No call that a rule's broad reading refuses is approved by a later rule."""

import re
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.testing import approval, calls, pauses
from tests.support.library import APPROVE, DONE, against, payloads
from tests.support.streams import SEEDED

words = st.text("abcé", min_size=2, max_size=4)
other_form = st.sampled_from([str, str.upper, lambda text: unicodedata.normalize("NFD", text)])


@st.composite
def paths(draw):
    folder, file = draw(words), draw(words)
    patterns = [f"{folder}/{file}", f"{folder}/*", {"glob": f"**/{folder}/*"}, f"${{A}}/{file}"]
    spellings = ["{}/{}", "./{}/{}", "{}//{}", "{}\\{}", "x/../{}/{}", "{}/./{}", "/srv/{}/{}"]
    value = draw(st.sampled_from(spellings)).format(folder, file)
    return draw(st.sampled_from(patterns)), draw(other_form)(value)


@st.composite
def commands(draw):
    command = f"{draw(words)} {draw(words)}"
    patterns = [{"glob": f"{command}*"}, {"regex": f"^{re.escape(command)}"}, {"command": command}]
    chains = ["{} x", "ls && {}", "{}; ls", "ls | {} x", "ls\n{}", "echo $({} x)", "A=1 {}"]
    value = draw(st.sampled_from(chains)).format(draw(other_form)(command))
    return draw(st.sampled_from(patterns)), value


@st.composite
def scalars(draw):
    n = draw(st.integers(0, 99))
    alike = draw(st.sampled_from([[n, str(n), float(n)], [True, "true", "True", 1]]))
    return draw(st.sampled_from(alike)), draw(st.sampled_from(alike))


def slips(name):
    dropped = [name[:n] + name[n + 1 :] for n in range(len(name))]
    swapped = [name[:n] + name[n + 1] + name[n] + name[n + 2 :] for n in range(len(name) - 1)]
    return st.just(name) | st.sampled_from([*dropped, *swapped, f"{name}s", name.upper()])


@settings(SEEDED, max_examples=300)
@given(
    paths() | commands() | scalars(),
    slips("deploy"),
    slips("target"),
    st.sampled_from(["reject", "cancel", "fail", "ask"]),
    st.sampled_from(["policy", "binding"]),
    st.booleans(),
)
def test_a_respelt_call_is_never_approved(pair, tool, name, do, where, in_a_list):
    pattern, value = pair
    rule = {"tool": tool, "args": {name: {"in": [pattern]} if in_a_list else pattern}, "do": do}
    keys = (
        {"policy": [rule, APPROVE]} if where == "policy" else {"policy": [APPROVE], where: [rule]}
    )

    def sent(args):
        asks = calls("deploy", args) + pauses(approval())
        return payloads(against(asks, DONE, auto="approve", **keys)[1])

    assert {"approved": True} not in sent({"target": value})
    assert sent({"other": value}) == [{"approved": True}], "a clear miss is still approved"
