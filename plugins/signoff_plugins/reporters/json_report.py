"""Everything, for programs."""

from pydantic_core import to_json

from signoff import Report


def render(report: Report) -> str:
    document = {"version": 1, "exit_code": report.exit_code, **vars(report)}
    return to_json(document, indent=2, inf_nan_mode="null").decode() + "\n"
