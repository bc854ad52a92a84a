"""What one rule makes of one call."""

from signoff.testing import approval, calls, pauses
from tests.support.library import APPROVE, DONE, REJECT, against, causes, fails_with, payloads

MATCH, MISS = "match", "miss"


def outcome(rule, args, tool="delete_file", others=()):
    """MATCH, MISS, or the message of the doubt. The opposite decision stands behind the rule."""
    behind = REJECT if rule["do"] == "approve" else APPROVE
    asks = calls(tool, args) + pauses(approval())
    result, requests = against(asks, DONE, policy=[rule, *others, behind])
    if len(requests) == 1:
        assert fails_with(result, "policy", "this rule cannot be evaluated"), causes(result)
        return result.problems[0].message
    return MATCH if payloads(requests)[0]["approved"] == (rule["do"] == "approve") else MISS
