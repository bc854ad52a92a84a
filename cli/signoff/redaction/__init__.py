"""The one place that keeps secrets out of recordings, reports and logs."""

from signoff.redaction.credentials import CREDENTIAL_NAME
from signoff.redaction.redactor import Redactor
from signoff.redaction.search import MASK

__all__ = ["CREDENTIAL_NAME", "MASK", "Redactor"]
