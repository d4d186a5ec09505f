"""A step in the middle of a fault diagnosis over HTTP, beside an empty Starlette route on the same Uvicorn."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Iterator
from random import Random
from urllib.parse import urlencode, urlsplit

from tests.benchmarks.policy import loan_cases
from tests.benchmarks.timing import REPEATS, Row, require
from tests.web.serving import running, serving

CONNECTIONS = 8
SECONDS = 1.0
EMPTY = """
import socket, uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

async def empty(request):
    return Response()

listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
config = uvicorn.Config(Starlette(routes=[Route("/", empty)]), log_level="warning", server_header=False)
uvicorn.Server(config).run([listener])
"""
EARLIER = {"complaint": "won't start", "starter": "rapid clicks"}


def request(method: str, path: str, body: str = "") -> bytes:
    return f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


async def load(url: str, message: bytes, expected: bytes) -> float:
    """Seconds a request, with every connection kept busy."""

    async def client(until: float) -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        count = 0
        while not count or time.perf_counter() < until:
            writer.write(message)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
            require(head.startswith(b"HTTP/1.1 200") and expected in body, "web")
            count += 1
        writer.close()
        return count

    await client(0)
    start = time.perf_counter()
    counts = await asyncio.gather(*(client(start + SECONDS) for _ in range(CONNECTIONS)))
    return (time.perf_counter() - start) / sum(counts)


def measure(seed: int) -> Iterator[Row]:
    """The third answer of five is given, and the fourth question comes back."""
    form = {"answers": json.dumps(EARLIER), "key": "headlights", "value-0": "'dim'", "do": "answer"}
    document = {"answers": EARLIER | {"headlights": "dim"}}
    with running(sys.executable, "-c", EMPTY) as peer, serving("car") as ours:
        loads = [
            (peer.url, request("GET", "/"), b""),
            (ours.url, request("POST", "/", urlencode(form)), b"Question 4"),
            (ours.url, request("POST", "/api/next", json.dumps(document)), b'"question": {'),
        ]
        rounds = [[asyncio.run(load(*each)) for each in loads] for _ in range(REPEATS)]
    with serving("loan") as ours:
        run = request("POST", "/api/run", json.dumps({"facts": loan_cases(Random(seed))[0]}))
        decided = min(asyncio.run(load(ours.url, run, b'"conclusions": [{')) for _ in range(REPEATS))
    empty, page, api = map(min, zip(*rounds, strict=True))
    yield Row("web page step", empty, page, 0.1)
    yield Row("web API step", empty, api, 0.1)
    yield Row("web API run of `loan`", empty, decided, 0)
