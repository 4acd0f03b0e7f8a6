"""What a benchmark row is, and how its two sides are timed."""

import importlib
import io
import json
import pkgutil
import selectors
import socket
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks import cases

SECONDS_PER_SIDE = 0.5
CONNECTIONS = 8
BOUNDARY = "benchmark-boundary-7f3a9c"


@dataclass
class Post:
    """An HTTP request: to Galton, or as a peer to the glue service. Encoding it is not timed."""

    path: str
    body: dict | bytes
    content_type: str = "application/json"
    accept: str = "*/*"

    def wire(self):
        body = self.body if isinstance(self.body, bytes) else json.dumps(self.body, default=list).encode()
        head = f"POST {self.path} HTTP/1.1\r\nhost: localhost\r\naccept: {self.accept}\r\n"
        return f"{head}content-type: {self.content_type}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body


def upload(path, file, **request):
    part = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{{}}"{{}}\r\n\r\n'
    head = part.format("request", "") + json.dumps(request) + "\r\n" + part.format("data", '; filename="data"')
    body = head.encode() + file + f"\r\n--{BOUNDARY}--\r\n".encode()
    return Post(path, body, f"multipart/form-data; boundary={BOUNDARY}")


def arrow(columns):
    import pyarrow as pa

    table, sink = pa.table(columns), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


@dataclass
class Case:
    name: str
    peer_name: str
    sides: Callable[[], tuple[Post, Post | Callable[[], object]]]
    """Makes the data, and returns Galton's request and the peer: a glue request, or a call in process."""
    target: float = 2
    throughput: bool = False
    """Time many small requests on several connections, instead of one at a time."""
    family: str | None = None
    """Cases that differ only in this share one row of the table."""


def case_modules():
    return [importlib.import_module(f"{cases.__name__}.{one.name}") for one in pkgutil.iter_modules(cases.__path__)]


class Connection:
    """A bare HTTP client, which takes as little as possible of the cores that it shares with the server."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = bytearray(2**20)

    def read_reply(self):
        first = self.socket.recv(65536)
        while first and b"\r\n\r\n" not in first:
            first += self.socket.recv(65536)
        head, _, body = first.partition(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError((head + (body or self.socket.recv(2000))).decode())
        if length := head.partition(b"content-length: ")[2].partition(b"\r")[0]:
            left = int(length) - len(body)
            while left > 0:
                left -= self.socket.recv_into(self.buffer) or left
        else:
            while not body.endswith(b"\r\n0\r\n\r\n"):
                body = body[-8:] + self.socket.recv(2**20)

    def exchange(self, wire):
        self.socket.sendall(wire)
        self.read_reply()


def median_seconds(call):
    """The median of as many calls as fit the time, after one to warm up unless a call is very slow."""
    times = []
    while len(times) < 2 or sum(times[1:]) < SECONDS_PER_SIDE or (len(times) < 4 and sum(times) < 4):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > 4:
            return times[0]
    return statistics.median(times[1:])


def seconds_per_request(port, post, throughput):
    wire, connections = post.wire(), [Connection(port) for _ in range(CONNECTIONS if throughput else 1)]
    try:
        if throughput:
            return median_seconds(lambda: _keep_busy(connections, wire, 20)) / (20 * CONNECTIONS)
        return median_seconds(lambda: connections[0].exchange(wire))
    finally:
        for connection in connections:
            connection.socket.close()


def _keep_busy(connections, wire, rounds):
    left = dict.fromkeys(connections, rounds)
    with selectors.DefaultSelector() as selector:
        for connection in connections:
            selector.register(connection.socket, selectors.EVENT_READ, connection)
            connection.socket.sendall(wire)
        while any(left.values()):
            for key, _ in selector.select():
                key.data.read_reply()
                left[key.data] -= 1
                if left[key.data]:
                    key.data.socket.sendall(wire)
