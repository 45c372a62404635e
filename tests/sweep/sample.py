"""Makes a tool's arguments from nothing but what `describe_tool` tells a model."""

import json
import math
import random
from dataclasses import dataclass

from product import Json, Session
from rstr.xeger import Xeger

FORMATS = {
    "date": "2024-02-29",
    "date-time": "2024-02-29T12:00:00Z",
    "email": "someone@example.com",
    "uri": "https://example.com/a?b=c",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
# Each of these characters needs escaping somewhere.
AWKWARD = "a b&c=d+é%"
DEEPEST_OPTIONAL = 6


@dataclass
class Sampler:
    """With `full`, every optional argument is given too."""

    session: Session
    tool: str
    full: bool

    def __post_init__(self) -> None:
        self.random = random.Random(f"{self.tool} {self.full}")

    def described(self, path: list[str]) -> Json:
        arguments = {"name": self.tool, "path": ".".join(path)}
        result = self.session.ask("tools/call", name="describe_tool", arguments=arguments)
        return json.loads(result["content"][0]["text"])["input_schema"]

    def arguments(self) -> Json:
        made = self.value(self.described([]), [])
        return {name: value for name, value in made.items() if name not in ("jq", "max_pages")}

    def value(self, schema: Json, path: list[str]) -> Json:
        if "anyOf" in schema:
            branches = [branch for branch in schema["anyOf"] if branch.get("type") != "null"]
            return self.value(_narrowed(schema, self.random.choice(branches)), path)
        if choices := [choice for choice in schema.get("enum", []) if choice is not None]:
            # A long list ends in a count.
            return self.random.choice(choices[:10])
        kind = schema.get("type", "object" if "properties" in schema else "string")
        match kind[0] if isinstance(kind, list) else kind:
            case "object":
                return self.members(self.opened(schema, path) if schema.get("more") else schema, path)
            case "array":
                count = max(schema.get("minItems", 1), min(schema.get("maxItems", 2), 1 + self.full))
                items = [self.value(schema.get("items", {}), path) for _ in range(count)]
                return [item for at, item in enumerate(items) if not (schema.get("uniqueItems") and item in items[:at])]
            case "integer" | "number":
                least = max(schema.get("minimum", 1), schema.get("exclusiveMinimum", 0) + 1)
                return min(math.ceil(least), schema.get("maximum", math.inf))
            case "boolean":
                return self.random.choice([True, False])
            case _:
                return self.text(schema)

    def opened(self, closed: Json, path: list[str]) -> Json:
        """The object at `path` that an earlier description left closed. Its required fields tell it from others."""
        pending = [self.described(path)]
        while "properties" not in pending[0] or pending[0].get("required", []) != closed.get("required", []):
            first = pending.pop(0)
            pending += [first["items"]] if "items" in first else first.get("anyOf", [])
        return pending[0]

    def members(self, schema: Json, path: list[str]) -> Json:
        if schema.get("required") == ["base64"]:
            return {"base64": "aGVsbG8=", "filename": "hello.txt"}
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        names = [*schema.get("required", []), *(known if self.full and len(path) < DEEPEST_OPTIONAL else [])]
        # A form has no way to say "an empty object".
        if not names and path:
            names = [*known][:1] or ["key"] * (others is not False)
        other = others if isinstance(others, dict) else {}
        names = [*dict.fromkeys(names)][: schema.get("maxProperties")]
        return {name: self.value(known.get(name, other), [*path, name]) for name in names}

    def text(self, schema: Json) -> str:
        if schema.get("format") in FORMATS:
            return FORMATS[schema["format"]]
        if "pattern" in schema:
            matches = (Xeger(self.random).xeger(schema["pattern"]) for _ in range(1000))
            return next(text for text in matches if len(text) <= schema.get("maxLength", math.inf))
        return AWKWARD.ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]


def _narrowed(union: Json, branch: Json) -> Json:
    """One branch, with what the union says beside its branches, less the fields that choose another."""
    others = {name for other in union["anyOf"] for name in other.get("required", [])} - {*branch.get("required", [])}
    own = {name: field for name, field in union.get("properties", {}).items() if name not in others}
    properties = {name: {**own.get(name, {}), **field} for name, field in branch.get("properties", {}).items()}
    return {
        **{keyword: value for keyword, value in union.items() if keyword != "anyOf"},
        **branch,
        **({"properties": {**own, **properties}} if own else {}),
        "required": [*union.get("required", []), *branch.get("required", [])],
    }
