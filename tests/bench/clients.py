"""MCP clients that add as little as Python can to what they time. They speak revision 2025-11-25. Linux only."""

from __future__ import annotations

import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

Json = Any
HELLO = {"protocolVersion": "2025-11-25", "clientInfo": {"name": "bench", "version": "1"}}


class Process:
    """A server's process, in a folder of its own, and what it has used."""

    def __init__(self, command: Sequence[object], env: Mapping[str, str]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.born = time.perf_counter()
        self.child = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder.name,
            env={**os.environ, "MCP_STATE_DIR": self.folder.name, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL if "PORT" in env else subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()
        self.child.wait()
        self.folder.cleanup()

    def cpu_ms(self) -> float:
        threads = Path(f"/proc/{self.child.pid}/task").iterdir()
        return sum(float((thread / "schedstat").read_text().partition(" ")[0]) for thread in threads) / 1e6

    def peak_mb(self) -> float:
        lines = Path(f"/proc/{self.child.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


class Client:
    """`arrived` is when the last reply's bytes had come, before they were parsed, and `size` is their number."""

    def __init__(self, can_confirm: bool) -> None:
        self.arrived, self.size, self.number = 0.0, 0, 0
        self.ask("initialize", {**HELLO, "capabilities": {"elicitation": {}} if can_confirm else {}})
        self.exchange({"method": "notifications/initialized"})

    def exchange(self, message: Json) -> bytes:
        raise NotImplementedError

    def ask(self, method: str, params: Json) -> Json:
        self.number += 1
        message = {"id": self.number, "method": method, "params": params}
        while True:
            raw = self.exchange(message)
            self.arrived, self.size = time.perf_counter(), len(raw)
            reply = json.loads(raw)
            if reply.get("method") != "elicitation/create":
                return reply["result"]
            message = {"id": reply["id"], "result": {"action": "accept", "content": {"confirm": True}}}

    def call(self, tool: str, arguments: Json) -> tuple[float, str]:
        """The call's time in milliseconds, and its first text."""
        start = time.perf_counter()
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise RuntimeError(f"{tool}: {result['content']}")
        return (self.arrived - start) * 1e3, result["content"][0]["text"]


def encode(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode()


class Stdio(Client):
    def __init__(self, process: Process, can_confirm: bool = False) -> None:
        assert process.child.stdin and process.child.stdout
        self.down, self.up = process.child.stdin, process.child.stdout
        super().__init__(can_confirm)

    def exchange(self, message: Json) -> bytes:
        self.down.write(encode(message) + b"\n")
        self.down.flush()
        return self.up.readline() if "id" in message else b""


class Http(Client):
    def __init__(self, port: int, path: str) -> None:
        self.path = path
        self.headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        for _ in range(60_000):
            try:
                self.connection.connect()
                break
            except ConnectionRefusedError:
                time.sleep(0.001)
        super().__init__(False)

    def exchange(self, message: Json) -> bytes:
        self.connection.request("POST", self.path, encode(message), self.headers)
        response = self.connection.getresponse()
        body = response.read()
        self.headers["MCP-Protocol-Version"] = "2025-11-25"
        self.headers.update((name, value) for name, value in response.getheaders() if name.lower() == "mcp-session-id")
        return body if body.startswith(b"{") else body.rpartition(b"\ndata:")[2].partition(b"\n")[0] or body[5:]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
