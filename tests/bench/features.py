"""Each feature of a server, on a usual input and on a large one."""

from __future__ import annotations

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import entries
from api import Api
from clients import Client, Http, Json, Process, Stdio, free_port
from race import figure

QUERIES = ("list the comments on a gist", "who can push to this branch", "delete a stale cache", "team discussion")


def row(what: str, value: float, unit: str = "ms") -> None:
    print(f"| {what} | {figure(value)} {unit} |", flush=True)


def timed(client: Client, what: str, tool: str, arguments: Json, times: int = 50) -> None:
    row(what, statistics.median(client.call(tool, arguments)[0] for _ in range(times)))


def discovery() -> None:
    with Process([entries.server("specs/github.yaml"), "--allow-writes"], {}) as process:
        client = Stdio(process)
        row("first search, GitHub", client.call("search_tools", {"query": "star a repository"})[0])
        replies = [client.call("search_tools", {"query": query}) for query in QUERIES * 25]
        row("later searches", statistics.median(ms for ms, _ in replies))
        row("a search's reply", statistics.median(len(text) for _, text in replies) / 1e3, "KB")
        timed(client, "`describe_tool`, a large schema", "describe_tool", {"name": "repos_create_repo_ruleset"})


def results(command: list[object], env: dict[str, str]) -> None:
    with Process(command, env) as process:
        client = Stdio(process, can_confirm=True)
        timed(client, "a 2 KB reply through `jq`", "get_item", {"id": "a", "jq": ".name"})
        for rows, size, times in ((250, "0.5 MB", 20), (5000, "10 MB", 5), (50_000, "100 MB", 3)):
            timed(client, f"spool a {size} reply", "get_item", {"id": f"rows-{rows}"}, times)
            stored = json.loads(client.call("get_item", {"id": f"rows-{rows}"})[1])["id"]
            timed(
                client, "`read_result` with `jq` on it", "read_result", {"id": stored, "jq": "map(.id) | length"}, times
            )
        row("the server's peak memory after those", process.peak_mb(), "MB")
        timed(
            client,
            "a confirmed write with its backup and audit entries",
            "put_item",
            {"id": "a", "body": {"name": "n"}},
        )
        for tags in (30_000, 300_000):
            body = {"tags": [f"tag number {n}" for n in range(tags)]}
            timed(client, f"check, confirm and send a body of {tags:,} values", "create_item", {"body": body}, 5)
        timed(client, "`list_changes`", "list_changes", {})
    row(
        "`call` from the shell, start to exit",
        statistics.median(entries.run(*command, "call", "get_status") * 1e3 for _ in range(20)),
    )


def load(command: list[object], env: dict[str, str]) -> None:
    port = free_port()
    with Process([*command, "--http", port], {**env, "PORT": str(port)}), ThreadPoolExecutor(64) as pool:
        clients = [Http(port, "/api/mcp") for _ in range(64)]
        slow = pool.submit(clients[0].call, "get_item", {"id": "slow"})
        timed(clients[1], "a call over HTTP beside one that takes a second", "get_item", {"id": "a"}, 500)
        slow.result()
        start = time.perf_counter()
        each = pool.map(lambda client: [client.call("get_item", {"id": "a"})[0] for _ in range(200)], clients)
        times = [ms for laps in each for ms in laps]
        row(
            "64 HTTP clients at once (Python threads, on the same cores)",
            len(times) / (time.perf_counter() - start),
            "calls/s",
        )
        row("their 99th percentile", statistics.quantiles(times, n=100)[98])
    with Process(command, env) as process:
        client, done = Stdio(process), 0
        for calls in (1000, 100_000):
            for _ in range(calls - done):
                client.call("get_item", {"id": "a"})
            done = calls
            row(f"peak memory after {calls:,} calls", process.peak_mb(), "MB")


def main() -> None:
    command: list[object] = [entries.server("tests/fixtures/shop.yaml"), "--base-url", Api().url, "--allow-writes"]
    print("| | Median |\n|---|---|")
    discovery()
    results(command, {"SHOP_TOKEN": "a-token-to-send-and-redact"})
    load(command, {"SHOP_TOKEN": "a-token-to-send-and-redact"})
