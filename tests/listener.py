"""A real HTTP server on loopback that takes alerts."""

import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "t0ken-that-is-secret"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        refused = self.server.refusals > 0 or len(alert["message"]) > self.server.longest
        if refused:
            self.server.refusals = max(0, self.server.refusals - 1)
        else:
            self.server.alerts.append(alert)
        self.send_response(503 if refused else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def listening():
    """The server has `url`, `alerts`, and `refusals`: how many of the next requests it turns down."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.alerts, server.refusals, server.longest = [], 0, math.inf
        server.url = f"json://user:{SECRET}@127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
