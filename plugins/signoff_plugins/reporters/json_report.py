"""Everything, for programs."""

from pydantic_core import to_json

from signoff import Report


def render(report: Report) -> str:
    document = {"version": 1, "exit_code": report.exit_code, **vars(report)}
    document["scenarios"] = [
        {key: value for key, value in vars(result).items() if key != "case" or value is not None}
        for result in report.scenarios
    ]
    return to_json(document, indent=2, inf_nan_mode="null").decode() + "\n"
