"""The scenario format as a JSON Schema, for editors."""

from signoff.scenario.format import ScenarioSpec
from signoff.values import Obj

_VARIABLE = {"type": "string", "pattern": r"^\$\{[A-Za-z_]\w*\}$"}


def scenario_schema() -> Obj:
    schema = ScenarioSpec.model_json_schema()
    for model in (schema, *schema["$defs"].values()):
        model["properties"] = {
            key: _or_a_variable(each) for key, each in model["properties"].items()
        }
    schema["$defs"]["Variable"] = _VARIABLE
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def _or_a_variable(schema: Obj) -> Obj:
    """`${name}` can stand for a value of any type."""
    labels = {key: schema[key] for key in ("title", "description", "default") if key in schema}
    rest = {key: value for key, value in schema.items() if key not in labels}
    if not rest or (rest.get("type") == "string" and "enum" not in rest):
        return schema
    if "items" in rest:
        rest["items"] = _or_a_variable(rest["items"])
    return labels | {"anyOf": [rest, {"$ref": "#/$defs/Variable"}]}
