"""Calls every tool of a spec twice, with the fewest and the most arguments, and has each request judged."""

import argparse
import json
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from judge import FORM, HOST, Request, bracketed_objections, objections
from product import ROOT, Json, Session, build, generator, output
from sample import Sampler

# The one objection that no request could avoid.
READ_ONLY_PARAMETER = "at $: fails `readOnly`"


class Api(HTTPServer):
    """Records what it is sent, and answers with an empty object."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Recorder)
        self.seen: list[Request] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Recorder(BaseHTTPRequestHandler):
    server: Api

    def record(self) -> None:
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        self.server.seen.append(Request(self.command, path, query, headers, body))
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{}")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = record


def verdict(document: Json, tool: Json, arguments: Json, session: Session, api: Api) -> tuple[str, list[str]]:
    """How the request was read, and what is wrong with it."""
    api.seen.clear()
    result = session.ask("tools/call", name=tool["name"], arguments=arguments)
    # A write has a backup's reads around it.
    request = next((request for request in api.seen if request.method == tool["method"]), None)
    if request is None:
        return "not sent", [result["content"][0]["text"]]
    item = document["paths"][tool["path"]]
    takes_form = FORM in item[tool["method"].lower()].get("requestBody", {}).get("content", {})
    if takes_form and ("%5B" in request.query or b"%5B" in request.body or request.query and "body" in arguments):
        return "by way of qs", bracketed_objections(document, tool["path"], item, request, arguments)
    return "as sent", objections(document, tool["path"], item, request)


def validate(portwright: Path, name: str, api: Api) -> bool:
    spec = ROOT / f"specs/{name}.yaml"
    document = json.loads(output(portwright, "inspect", "--applied", spec))
    tools = json.loads(output(portwright, "inspect", "--json", spec))["tools"]
    words = ["--allow-writes", "--no-confirm", "--base-url", f"{HOST}:{api.server_port}"]
    totals = Counter[str]()
    # Under another name, the spec's own lock is left as it is.
    with Session(build(portwright, spec, "judged"), *words, JUDGED_TOKEN="planted-token") as session:
        for tool in tools:
            for full in (False, True):
                arguments = Sampler(session, tool["name"], full).arguments()
                way, faults = verdict(document, tool, arguments, session, api)
                if unexplained := [fault for fault in faults if not fault.startswith(READ_ONLY_PARAMETER)]:
                    totals["unexplained"] += 1
                    print(f"{tool['name']} ({way}): {unexplained[0][:400]}", flush=True)
                else:
                    totals["refused only for a parameter marked readOnly" if faults else f"accepted {way}"] += 1
    print(f"{name}: {len(tools)} tools, {totals.total()} calls")
    print(*(f"  {count:5} {outcome}" for outcome, count in totals.most_common()), sep="\n", flush=True)
    return not totals["unexplained"]


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["stripe", "github"], help="specs, by name")
    names, portwright, api = parser.parse_args().names, generator(), Api()
    outcomes = [validate(portwright, name, api) for name in names]
    return all(outcomes)


if __name__ == "__main__":
    sys.exit(not main())
