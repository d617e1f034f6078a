"""An OpenAI-compatible server on loopback whose replies a test decides."""

import json
import random
import re
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.projects import news


@cache
def _german_sentences():
    text = " ".join(row["content"] for row in news(200, seed=7) if row["lang"] == "de")
    return re.split(r"(?<=[a-z]\.)\s+(?=[A-Z])", text.replace("\n", " "))


def into_german(text):
    """Not a translation, but German of a fitting length, line for line, and the same for the same text."""
    lines = []
    for line in text.split("\n"):
        chance, made = random.Random(line), []
        while len(" ".join(made)) < len(line):
            made.append(chance.choice(_german_sentences()))
        lines.append(" ".join(made))
    return "\n".join(lines)


def completion(text, finish_reason="stop"):
    return json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}).encode()


class Exchange(BaseHTTPRequestHandler):
    def do_POST(self):
        server, self.body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.system, self.text = (message["content"] for message in self.body["messages"])
        with server.lock:
            self.arrived = time.monotonic()
            server.requests.append(self)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
            mishap = server.mishaps.pop(0) if server.mishaps else None
        reply = None if mishap else server.translate(self.text)
        with server.lock:
            server.busy -= 1
        with suppress(OSError):
            mishap(self) if mishap else self.answer(200, reply if isinstance(reply, bytes) else completion(reply))

    def answer(self, status, content=b"{}", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(translate=into_german):
    """`mishaps` are called with the next requests, in place of an answer. `settings` is a [translate] table."""
    with _Server(("127.0.0.1", 0), Exchange) as server:
        server.translate, server.mishaps, server.requests = translate, [], []
        server.lock, server.busy, server.most_busy = threading.Lock(), 0, 0
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.settings = {"endpoint": url, "model": "stand-in", "backoff_s": 0.001, "quality": {"scorer": "none"}}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
