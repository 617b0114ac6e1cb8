"""A review server on the loopback, for the tests of what wraps a resolver."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-invented-0123"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.keys.append(self.headers["authorization"])
        server.passages.append(passage := request["messages"][-1]["content"])
        server.asked.set()
        server.may_answer.wait(60)
        numbers = re.findall(r"^([PQ]\d+) ", passage, re.MULTILINE)
        content = json.dumps({"answers": [f"{number} A" for number in numbers]})
        reply = {"choices": [{"message": {"content": content}}]}
        body = reply if server.status == 200 else {"error": f"no use for {KEY}"}
        self.send_response(server.status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def review_server(monkeypatch, tmp_path_factory):
    """It chooses every question's first option, unless it is given another `status`."""
    monkeypatch.setenv("BRIDGING_REVIEW_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        # A path of its own, since answers are cached by address and ports recur.
        server.url = f"http://127.0.0.1:{server.server_port}/{tmp_path_factory.mktemp('v').name}"
        server.status, server.keys, server.passages = 200, [], []
        server.asked, server.may_answer = threading.Event(), threading.Event()
        server.may_answer.set()
        server.handle_error = lambda *_: None  # A client may have given up.
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.may_answer.set()
        server.shutdown()
