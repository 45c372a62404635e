"""An API on loopback that answers from a table of ready bytes, in a process of its own."""

from __future__ import annotations

import json
import multiprocessing
import socket
import statistics
import threading
import time

RECORD = json.dumps(
    {"id": "bench", "name": "n", **{f"key_{n}": f"the text of key {n}, " * 2 for n in range(40)}}
).encode()


def framed(body: bytes) -> bytes:
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


def converse(connection: socket.socket, replies: dict[bytes, bytes]) -> None:
    """A path that ends in /rows-N gets a list of N records, one in /slow waits a second, and any other gets one."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with connection, connection.makefile("rb") as stream:
        while line := stream.readline():
            length = 0
            while (header := stream.readline().lower()).strip():
                length = int(header[15:]) if header.startswith(b"content-length:") else length
            stream.read(length)
            last = line.split()[1].rpartition(b"/")[2]
            if last not in replies:
                rows = last.removeprefix(b"rows-")
                replies[last] = framed(b"[%b]" % b",".join([RECORD] * int(rows)) if rows != last else RECORD)
            if last == b"slow":
                time.sleep(1)
            connection.sendall(replies[last])


def serve(listener: socket.socket) -> None:
    replies: dict[bytes, bytes] = {}
    while True:
        threading.Thread(target=converse, args=(listener.accept()[0], replies), daemon=True).start()


class Api:
    def __init__(self) -> None:
        listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.address = listener.getsockname()
        self.url = f"http://127.0.0.1:{self.address[1]}"
        multiprocessing.get_context("fork").Process(target=serve, args=(listener,), daemon=True).start()

    def direct_ms(self) -> float:
        """The median time of one request made without any server between."""
        times = []
        with socket.create_connection(self.address) as connection, connection.makefile("rb") as stream:
            for _ in range(500):
                start = time.perf_counter()
                connection.sendall(b"GET /meta HTTP/1.1\r\nHost: api\r\n\r\n")
                stream.read(len(framed(RECORD)))
                times.append(time.perf_counter() - start)
        return statistics.median(times) * 1e3
