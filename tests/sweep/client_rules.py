"""What MCP clients accept of a tool, checked without any of the generator's code."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

Json = Any

# 48 characters leave room for a client's prefix within its 60 or 64.
NAME = re.compile(r"[a-zA-Z0-9_-]{1,48}")
KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
LARGEST_SCHEMA = 5000
LONGEST_DESCRIPTION = 1024
MOST_TOOLS = 128
METASCHEMA = jsonschema_rs.Draft202012Validator({"$ref": "https://json-schema.org/draft/2020-12/schema"})


def _portable(schema: Json) -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    yield from (f"it has `{keyword}`" for keyword in ("$ref", "const") if keyword in schema)
    if isinstance(schema.get("type"), list):
        yield "it has a type array"
    if any(not isinstance(choice, str) for choice in schema.get("enum", [])):
        yield "it has an enum that is not of strings"
    if schema.get("type") == "array" and "items" not in schema:
        yield "an array has no `items`"
    properties = schema.get("properties", {})
    yield from (f"the key {key!r} is not legal" for key in properties if not KEY.fullmatch(key))
    yield from (f"{key!r} is required and not listed" for key in schema.get("required", []) if key not in properties)
    branches = [branch for keyword in ("anyOf", "oneOf", "allOf") for branch in schema.get(keyword, [])]
    for inner in [*properties.values(), *branches, schema.get("items"), schema.get("additionalProperties")]:
        yield from _portable(inner)


def faults(name: str, schema: Json) -> Iterator[str]:
    """Each reason for which some client would reject this tool, or lose its detail."""
    if not NAME.fullmatch(name):
        yield "its name is not legal"
    if not isinstance(schema, dict) or schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf"}:
        yield "its root is no plain object"
    if len(json.dumps(schema, separators=(",", ":"), ensure_ascii=False).encode()) > LARGEST_SCHEMA:
        yield "its schema is too large"
    if METASCHEMA.is_valid(schema):
        yield from _portable(schema)
    else:
        yield "its schema is not valid under draft 2020-12"


def listing_faults(tools: list[Json]) -> Iterator[str]:
    """The same for the entries of `tools/list`."""
    for tool in tools:
        yield from (f"{tool['name']}: {fault}" for fault in faults(tool["name"], tool["inputSchema"]))
        if len(tool.get("description", "")) > LONGEST_DESCRIPTION:
            yield f"{tool['name']}: its description is too long"
