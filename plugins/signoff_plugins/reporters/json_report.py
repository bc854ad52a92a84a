"""The JSON report: all of the results, for programs."""

from pydantic_core import to_json

from signoff import Obj, Report, ScenarioResult


def render(report: Report) -> str:
    document = {"version": 1, "exit_code": report.exit_code, **vars(report)}
    document["scenarios"] = [_scenario(result) for result in report.scenarios]
    return to_json(document, indent=2, inf_nan_mode="null").decode() + "\n"


def _scenario(result: ScenarioResult) -> Obj:
    fields = dict(vars(result))
    if result.case is None:
        del fields["case"]
    return fields
