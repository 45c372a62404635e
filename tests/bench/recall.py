"""How often search_tools puts a right tool first, and in the first five."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import entries
from clients import Process, Stdio


def main() -> None:
    cases = [json.loads(line) for line in Path(__file__).with_name("queries.jsonl").read_text().splitlines()]
    print("| API | Queries | First, % | First five, % |\n|---|---|---|---|")
    places: dict[str, list[int]] = {}
    for api in sorted({case["api"] for case in cases}):
        spec = f"specs/{api}.yaml"
        with Process([entries.server(spec), "--allow-writes"], {}) as process:
            mapping = json.loads(
                subprocess.check_output([entries.PORTWRIGHT, "inspect", "--json", spec], cwd=entries.ROOT)
            )
            routes, client = (
                {tool["name"]: f"{tool['method']} {tool['path']}" for tool in mapping["tools"]},
                Stdio(process),
            )
            for case in (case for case in cases if case["api"] == api):
                hits = json.loads(client.call("search_tools", {"query": case["query"], "limit": 5})[1])["tools"]
                right = [routes[hit["name"]] in case["operations"] for hit in hits]
                places.setdefault(api, []).append(right.index(True) + 1 if any(right) else 0)
    places["all"] = [place for found in places.values() for place in found]
    for api, found in places.items():
        print(
            f"| {api} | {len(found)} | {100 * found.count(1) / len(found):.0f} | {100 - 100 * found.count(0) / len(found):.0f} |"
        )
