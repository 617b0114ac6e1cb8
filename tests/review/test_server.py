"""`bridging review --url`, against servers that the tests start on the loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.review import endpoint
from tests.review.samples import boat, completion, links_of, save

pytest.importorskip("openai")

REAL_MODEL = os.environ.get("TEST_CHAT_MODEL")
HANG, HANG_UP = "hang", "hang up"


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and then the last one again and again."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers["Authorization"], body))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        if reply == HANG:
            server.closing.wait()
        elif reply != HANG_UP:
            status, content, headers = reply
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def says(content, **message):
    return 200, completion(content, **message), {}


def fault(status, message="Sorry.", **headers):
    return status, {"error": {"message": message}}, headers


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    save(tmp_path / "in.jsonl", boat())


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.replies, server.requests, server.closing = [says("B")], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def review(url, *options):
    usual = ["--model", "judge", "-o", "out.jsonl", "--jobs", "1", "--retries", "0"]
    return main(["review", "in.jsonl", "--url", url, *usual, *options])


def output():
    return next(read_documents("out.jsonl"))


def many_documents():
    save(Path("in.jsonl"), *(boat(str(number), f"Ana{number}") for number in range(10)))


def test_the_request_and_its_result(server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "invented-key\r\n")
    assert review(server.url, "--parameters", '{"top_k": 1}') == 0
    path, key, body = server.requests[0]
    assert (path, key) == ("/v1/chat/completions", "Bearer invented-key")
    assert (body["model"], body["top_k"], len(body)) == ("judge", 1, 3)
    assert links_of(output()) == [("The mast", "it"), ("the quay", "a harbour")]
    assert output().bridging[0].chosen_by == "judge"
    assert "1 confirmed, 1 changed, 0 removed" in capsys.readouterr().err


def test_nothing_is_sent_unless_the_user_names_the_address(server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert main(["review", "in.jsonl", "--model", "judge"]) == 1
    assert "name a server with --url" in capsys.readouterr().err
    for url in ("", server.url.removeprefix("http://")):
        with pytest.raises(SystemExit):
            review(url)
    assert review(server.url, "--dry-run") == 0
    assert review(server.url, "-o", "no-folder/out.jsonl") == 1
    assert not server.requests


def test_each_question_is_asked_once_by_parallel_jobs_and_later_runs(server, capsys):
    many_documents()
    assert review(server.url, "--jobs", "4") == 0
    first = Path("out.jsonl").read_text()
    assert review(server.url) == 0
    assert len({str(request) for request in server.requests}) == len(server.requests) == 20
    assert Path("out.jsonl").read_text() == first
    assert "To ask: 0, in about 0 tokens. Already answered: 20." in capsys.readouterr().err
    assert {file.read_text() for file in Path("cache/review").iterdir()} == {"B"}


@pytest.mark.parametrize("change", [["--model", "other"], ["--parameters", '{"seed": 1}']])
def test_another_reviewer_is_asked_anew(server, change):
    assert review(server.url) == review(server.url, *change) == 0
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("reply", "counted", "is_asked_again"),
    [
        (says(None, refusal="No."), "1 refused", False),
        (says("It is the boat, I think."), "1 unusable", False),
        (says("H"), "1 unusable", False),
        (HANG, "1 timed out", True),
        (fault(400), "1 failed", True),
        (fault(500), "1 failed", True),
        ((200, "<html>Welcome</html>", {"Content-Type": "text/html"}), "1 failed", True),
        ((200, {"choices": []}, {}), "1 failed", True),
    ],
)
def test_a_failure_keeps_our_link(server, reply, counted, is_asked_again, capsys):
    server.replies = [reply, says("N")]
    assert review(server.url, *["--timeout", "2"] * (reply == HANG)) == 0
    assert output().to_json()["bridging"] == boat().to_json()["bridging"][:1]
    assert f"for want of an answer: {counted}\n" in capsys.readouterr().err
    assert review(server.url) == 0
    assert len(server.requests) == 2 + is_asked_again


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (fault(401, "Bad key: invented-key"), "(Bad key: <key>); check the key in OPENAI_API_KEY"),
        (fault(404), "check --model"),
        (fault(429), "--per-minute"),
        (fault(307, Location="/elsewhere"), "redirects are not followed"),
        (HANG_UP, "no connection"),
    ],
)
def test_a_stopped_run_resumes(server, reply, message, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "invented-key")
    server.replies = [says("B"), reply, says("N")]
    assert review(server.url) == 1
    assert message in capsys.readouterr().err
    assert (len(server.requests), Path("out.jsonl").exists()) == (2, False)
    assert review(server.url) == 0
    assert (len(server.requests), links_of(output())) == (3, [("The mast", "it")])


def test_a_server_that_always_fails_is_given_up_on(server, capsys):
    many_documents()
    server.replies = [fault(400, "No such parameter.")]
    assert review(server.url) == 1
    assert len(server.requests) == 10
    assert "in a row failed: status 400 (No such parameter.)" in capsys.readouterr().err


def test_a_rate_limit_is_waited_out(server):
    server.replies = [fault(429, **{"Retry-After": "0.01"}), says("B")]
    assert review(server.url, "--retries", "1") == 0
    assert server.requests[0] == server.requests[1]
    assert links_of(output())[0] == ("The mast", "it")


def test_questions_are_spaced_out(server, monkeypatch):
    waits, sleep = [], endpoint.asyncio.sleep
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(monotonic=lambda: 100))
    monkeypatch.setattr(endpoint.asyncio, "sleep", lambda wait: sleep(waits.append(wait) or 0))
    many_documents()
    assert review(server.url, "--per-minute", "30", "--jobs", "3") == 0
    assert [wait for wait in waits if wait] == list(range(2, 40, 2))


def test_a_missing_client_is_named(server, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "openai", None)
    assert review(server.url) == 1
    assert "pip install openai" in capsys.readouterr().err


@pytest.fixture
def real_url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", REAL_MODEL, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, "pip install 'transformers[serving]'"
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


@pytest.mark.skipif(not REAL_MODEL, reason="set TEST_CHAT_MODEL to try `transformers serve`")
def test_a_real_server(real_url, capsys):
    """A tiny model's choices mean nothing, but only a well-formed reply is cached."""
    options = ["--model", REAL_MODEL, "--parameters", '{"max_tokens": 8}', "--timeout", "600"]
    assert review(real_url, *options) == 0
    assert output().tokens == boat().tokens
    assert review(real_url, *options) == 0
    assert "Already answered: 2." in capsys.readouterr().err
