"""Has openapi-core judge a recorded request against one operation of a document."""

import copy
import json
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote, urlencode

import qs_codec
from jsonschema_path import SchemaPath
from openapi_core import V30RequestValidator
from openapi_core.testing import MockRequest
from product import Json
from werkzeug.datastructures import MultiDict

HOST = "http://127.0.0.1"
FORM = "application/x-www-form-urlencoded"


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes


def _cause(error: BaseException) -> str:
    inner = getattr(error, "schema_errors", None)
    if inner:
        return f"at {inner[0].json_path}: fails `{inner[0].validator}`: {inner[0].message[-200:]}"
    return _cause(error.__cause__) if error.__cause__ else f"{type(error).__name__}: {error}"


def objections(document: Json, path: str, item: Json, request: Request) -> list[str]:
    """The validator sees this path item alone, so a request for another route is refused."""
    alone = {**document, "servers": [{"url": HOST}], "paths": {path: item}}
    operation = item[request.method.lower()]
    operation.pop("servers", None)
    encodings = [media.get("encoding", {}) for media in operation.get("requestBody", {}).get("content", {}).values()]
    # openapi-core raises on a `deepObject` array even when none is sent. Brackets are judged below.
    for styled in [*operation.get("parameters", []), *(field for fields in encodings for field in fields.values())]:
        if styled.get("style") == "deepObject":
            styled["style"] = "form"
    mock = MockRequest(
        HOST,
        request.method,
        unquote(request.path),
        args=MultiDict(parse_qsl(request.query, keep_blank_values=True)),
        headers=request.headers,
        data=request.body,
        content_type=request.headers.get("content-type", ""),
    )
    return [_cause(error) for error in V30RequestValidator(SchemaPath.from_dict(alone)).iter_errors(mock)]


def _as_text(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _as_text(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_as_text(member) for member in value]
    return value if isinstance(value, str) else json.dumps(value)


def bracketed_objections(document: Json, path: str, item: Json, request: Request, arguments: Json) -> list[str]:
    """For `a[b][0]=c`, which openapi-core cannot read.

    qs decodes the query and the form, which must give back the arguments. openapi-core then judges those values
    as JSON, against the same schemas.
    """
    query = {name: value for name, value in arguments.items() if name != "body" and f"{{{name}}}" not in path}
    options = qs_codec.DecodeOptions(depth=30, list_limit=100, parameter_limit=100_000)
    decoded = qs_codec.decode(f"{request.query}&{request.body.decode()}", options)
    if decoded != _as_text({**query, **arguments.get("body", {})}):
        return ["qs does not read the arguments back from the request"]
    item = copy.deepcopy(item)
    operation = item[request.method.lower()]
    for parameter in operation.get("parameters", []):
        if parameter["in"] == "query":
            parameter["content"] = {"application/json": {"schema": parameter.pop("schema")}}
    content = operation["requestBody"]["content"]
    content["application/json"] = {"schema": content.pop(FORM)["schema"]}
    as_json = replace(
        request,
        query=urlencode({name: json.dumps(value) for name, value in query.items()}),
        headers={**request.headers, "content-type": "application/json"},
        body=json.dumps(arguments["body"]).encode() if "body" in arguments else b"",
    )
    return objections(document, path, item, as_json)
