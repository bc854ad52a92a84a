"""What one rule makes of one call."""

from signoff.testing import approval, calls, pauses
from tests.support.library import APPROVE, DONE, REJECT, against, causes, fails_with, payloads

MATCH, MISS = "match", "miss"


# A long list of rules is searched through an index, which must change no decision.
_PADDING = [REJECT | {"tool": "unrelated", "args": {"unrelated": n}} for n in range(20)]


def outcome(rule, args, tool="delete_file", others=()):
    """MATCH, MISS, or the message of the doubt. The opposite decision stands behind the rule."""
    alone = _outcome(rule, args, tool, others, [])
    among_many = _outcome(rule, args, tool, others, _PADDING)
    assert among_many == alone or not {alone, among_many} & {MATCH, MISS}
    return alone


def _outcome(rule, args, tool, others, padding):
    behind = REJECT if rule["do"] == "approve" else APPROVE
    asks = calls(tool, args) + pauses(approval())
    result, requests = against(asks, DONE, policy=[rule, *others, behind, *padding])
    if len(requests) == 1:
        assert fails_with(result, "policy", "this rule cannot be evaluated"), causes(result)
        return result.problems[0].message
    return MATCH if payloads(requests)[0]["approved"] == (rule["do"] == "approve") else MISS
