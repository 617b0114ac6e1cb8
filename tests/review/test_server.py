"""`Reviewer` and the commands that use it, against servers that the tests start on the loopback."""

import asyncio
import json
import os
import pickle
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from bridging_plugin import BridgingError, Resolver, Reviewer
from bridging_plugin.cli.main import main
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents
from bridging_plugin.review import endpoint
from tests.review.samples import boat, completion, links_of, reply, save

REAL_MODEL = os.environ.get("TEST_CHAT_MODEL")
DRIP, HANG_UP = "drip", "hang up"


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and then the last one again and again."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, dict(self.headers), body))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        if reply == DRIP:
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                while not server.closing.wait(0.02):
                    self.wfile.write(b" ")
        elif reply != HANG_UP:
            status, content, headers = reply(body) if callable(reply) else reply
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


BOTH = says(reply("Q1 B", "Q2 B"))
FILTERED = 400, {"error": {"message": "Filtered.", "code": "content_filter"}}, {}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("BRIDGING_REVIEW_KEY", raising=False)
    save(tmp_path / "in.jsonl", boat())


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.replies, server.requests, server.closing = [BOTH], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


def review(url, *options):
    usual = ["--model", "judge", "-o", "out.jsonl", "--jobs", "1", "--retries", "0"]
    return main(["review", "in.jsonl", "--url", url, *usual, *options])


def output():
    return next(read_documents("out.jsonl"))


def many_documents():
    save(Path("in.jsonl"), *(boat(str(number), f"Ana{number}") for number in range(12)))


def test_the_request_and_its_result(server, monkeypatch, capsys):
    monkeypatch.setenv("BRIDGING_REVIEW_KEY", "invented-key\r\n")
    Path("ours.md").write_text("\ufeffA quay is a part of its harbour.\r\n", encoding="utf-8")
    assert review(server.url, "--parameters", '{"top_k": 1}', "--guidelines", "ours.md") == 0
    ((path, headers, body),) = server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer invented-key")
    assert (body["model"], body["top_k"]) == ("judge", 1)
    assert body["response_format"]["type"] == "json_schema"
    assert body["messages"][0]["content"].endswith("\nA quay is a part of its harbour.")
    assert links_of(output()) == [("The mast", "it"), ("the quay", "a harbour")]
    assert output().bridging[0].chosen_by == "judge"
    assert "1 confirmed, 1 changed. Links left out: 0." in capsys.readouterr().err


def test_a_query_stays_last(server):
    assert review(f"{server.url}/deployments/m?api-version=2024-10-21") == 0
    assert server.requests[0][0] == "/v1/deployments/m/chat/completions?api-version=2024-10-21"


def test_openais_credentials_go_to_no_other_server(server, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS"):
        monkeypatch.setenv(f"OPENAI_{name}", "Invented: secret")
    assert review(server.url) == 0
    assert "secret" not in str(server.requests)


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://api.openai.com@models.example/v1", False),
    ],
)
def test_which_addresses_would_get_openais_key(url, is_openai, monkeypatch):
    """Nothing is sent: these are only the headers that a request would have."""
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    headers = endpoint.Endpoint(url, None, 1, None, 1, 0).headers()
    assert headers.get("Authorization") == ("Bearer secret" if is_openai else None)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_loopback_is_never_reached_through_a_proxy(server, host, monkeypatch):
    with serving() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert review(server.url.replace("127.0.0.1", host)) == 0
    assert (len(server.requests), proxy.requests) == (1, [])


def test_nothing_is_sent_unless_the_user_names_the_address(server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert main(["review", "in.jsonl", "--model", "judge"]) == 1
    assert "name a server with --url" in capsys.readouterr().err
    for url in ("", server.url.removeprefix("http://")):
        assert review(url) == 1
    assert review(server.url, "--dry-run") == 0
    assert review(server.url, "-o", "no-folder/out.jsonl") == 1
    assert not server.requests


def test_each_passage_is_asked_once_by_parallel_jobs_and_later_runs(server, capsys):
    many_documents()
    assert review(server.url, "--jobs", "4") == 0
    first = Path("out.jsonl").read_text()
    assert review(server.url) == review(server.url, "--dry-run") == 0
    assert len({str(request) for request in server.requests}) == len(server.requests) == 12
    assert Path("out.jsonl").read_text() == first
    assert "Requests: 0, in about 0 tokens. Already answered: 12." in capsys.readouterr().err
    assert not any("mast" in file.read_text() for file in Path("cache/review").iterdir())


@pytest.mark.parametrize("change", [["--model", "other"], ["--parameters", '{"seed": 1}']])
def test_another_reviewer_is_asked_anew(server, change):
    assert review(server.url) == review(server.url, *change) == 0
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("first", "cause", "is_asked_again"),
    [
        (says(None, refusal="No."), "a refusal (No.)", False),
        (FILTERED, "status 400 (Filtered.)", False),
        (says("It is the boat, I think."), "It is the boat", True),
        (says(""), "lacks a usable answer", True),
        (says('{"answers": ["Q1 B', finish_reason="length"), "was cut off", True),
        (fault(500, "Out of memory."), "status 500 (Out of memory.)", True),
        ((200, "<html>Welcome</html>", {"Content-Type": "text/html"}), "Welcome", True),
        ((200, {"choices": []}, {}), "not a chat completion", True),
    ],
)
def test_a_failure_loses_nothing(server, first, cause, is_asked_again, capsys):
    server.replies = [first, BOTH]
    assert review(server.url, "--threshold", "0.2") == is_asked_again
    assert output().to_json() == boat().to_json()
    assert cause in capsys.readouterr().err
    assert review(server.url) == 0
    assert len(server.requests) == 1 + is_asked_again


def test_a_bad_answer_costs_only_its_own_question(server, capsys):
    server.replies = [says(reply("Q1 B", "Q2 H")), says(reply("Q2 B"))]
    assert review(server.url) == 1
    assert [(link.chosen_by, link.confirmed_by) for link in output().bridging] == [
        ("judge", None),
        (None, None),
    ]
    assert "without an answer: 1 unusable" in capsys.readouterr().err
    assert review(server.url) == 0
    assert [link.chosen_by or link.confirmed_by for link in output().bridging] == ["judge"] * 2


def test_answers_are_used_where_they_cannot_be_cached(server, capsys):
    Path("cache").write_text("A file is in the way.")
    assert review(server.url) == 0
    assert links_of(output())[0] == ("The mast", "it")
    assert "answers are not cached" in capsys.readouterr().err


def test_white_space_cannot_outlast_the_timeout(server):
    server.replies = [DRIP]
    reviewer = Reviewer(server.url, "judge", timeout=0.2, retries=0)
    with pytest.warns(BridgingWarning, match="no answer in 0.2 s"):
        assert reviewer(boat()).to_json() == boat().to_json()
    assert reviewer.unanswered == 2


def test_refusals_end_no_run(server):
    many_documents()
    server.replies = [FILTERED]
    assert review(server.url) == review(server.url) == 0
    assert len(server.requests) == 12


def test_a_server_without_structured_output_is_asked_without(server):
    many_documents()
    server.replies = [fault(422, "Unknown field."), says("Q1 B\nQ2 B")]
    assert review(server.url) == 0
    assert ["response_format" in body for _, _, body in server.requests] == [True] + [False] * 12


def test_an_error_with_status_200_does_not_show_the_key(server, monkeypatch, capsys):
    monkeypatch.setenv("BRIDGING_REVIEW_KEY", "invented-key")
    save(Path("in.jsonl"), boat())
    server.replies = [fault(200, "Bad key: invented-key")]
    assert review(server.url) == 1
    assert "Bad key: <key>" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (fault(401, "Bad key: invented-key"), "(Bad key: <key>); check the key in BRIDGING_REVIEW"),
        (fault(404), "check the model"),
        (fault(429), "--per-minute"),
        (fault(307, Location="/elsewhere"), "redirects are not followed"),
        (HANG_UP, "no connection"),
    ],
)
def test_a_stopped_run_resumes(server, second, message, monkeypatch, capsys):
    monkeypatch.setenv("BRIDGING_REVIEW_KEY", "invented-key")
    save(Path("in.jsonl"), boat(), boat("other", "Eva"))
    server.replies = [BOTH, second, BOTH]
    assert review(server.url) == 1
    assert message in capsys.readouterr().err
    assert (len(server.requests), Path("out.jsonl").exists()) == (2, False)
    assert review(server.url) == 0
    assert (len(server.requests), links_of(output())[0]) == (3, ("The mast", "it"))


def test_a_server_that_always_fails_is_given_up_on(server, capsys):
    many_documents()
    server.replies = [fault(400, "No such parameter.")]
    assert review(server.url) == 1
    assert "10 requests in a row failed: status 400 (No such parameter.)" in capsys.readouterr().err


@pytest.fixture
def waits(monkeypatch):
    waits, sleep = [], endpoint.asyncio.sleep
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(monotonic=lambda: 100, time=lambda: 0))
    monkeypatch.setattr(endpoint.asyncio, "sleep", lambda wait: sleep(waits.append(wait) or 0))
    return waits


@pytest.mark.parametrize("asked", ["300", "Thu, 01 Jan 1970 00:05:00 GMT"])
def test_a_retry_waits_as_long_as_the_server_asks(server, waits, asked):
    server.replies = [fault(429, **{"Retry-After": asked}), BOTH]
    assert review(server.url, "--retries", "1") == 0
    assert [wait for wait in waits if wait] == [300]
    assert links_of(output())[0] == ("The mast", "it")


def test_requests_are_spaced_out(server, waits):
    many_documents()
    assert review(server.url, "--per-minute", "30", "--jobs", "3") == 0
    assert [wait for wait in waits if wait] == list(range(2, 24, 2))


def test_a_reviewer_streams_and_stays_in_order(server):
    endless = (boat(str(number), f"Ana{number}") for number in count())
    reviewed = Reviewer(server.url, "judge").pipe(endless)
    assert [document.id for document in islice(reviewed, 3)] == ["0", "1", "2"]
    assert int(next(endless).id) < 12


def test_good_documents_before_a_bad_one_get_their_results(server):
    reviewed = Reviewer(server.url, "judge").pipe([boat(), "a text"])
    assert next(reviewed).id == "boat"
    with pytest.raises(BridgingError, match="not str"):
        next(reviewed)


def test_a_pickled_reviewer_serves_several_threads_and_an_event_loop(server):
    used = Reviewer(server.url, "judge", key="invented-key", jobs=2)
    used(boat())
    reviewer = pickle.loads(pickle.dumps(used))
    assert repr(reviewer) == repr(used) and "invented-key" not in repr(used)

    async def in_a_notebook(number):
        return reviewer(boat(owner=f"Ana{number}"))

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda number: asyncio.run(in_a_notebook(number)), range(8)))
    assert [links_of(document)[0] for document in results] == [("The mast", "it")] * 8
    assert {headers["Authorization"] for _, headers, _ in server.requests} == {
        "Bearer invented-key"
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot read"), (b" \n", "is empty"), ("Ours".encode("utf-16"), "not UTF-8")],
)
def test_bad_guidelines_are_refused_before_anything_is_sent(server, content, message, capsys):
    if content is not None:
        Path("ours.md").write_bytes(content)
    assert review(server.url, "--guidelines", "ours.md") == 1
    assert message in capsys.readouterr().err and not server.requests


TEXT = "Ana bought a boat. The mast was cracked."


def choose_the_boat(body):
    """Whatever the questions are, the mast is the boat's and nothing else has a link."""
    found = re.findall(
        r'^([PQ]\d+) "(.*?)".*?(?:([A-J]) a boat|$)', body["messages"][1]["content"], re.M
    )
    return says(reply(*(f"{n} {key if words == 'The mast' else 'N'}" for n, words, key in found)))


def test_one_call_reviews_and_without_answers_is_as_good_as_none(server):
    reviewer = Reviewer(server.url, "judge", ask_below=1, retries=0)
    resolver = Resolver.load(reviewer=reviewer)
    server.replies = [fault(500), choose_the_boat]
    with pytest.warns(BridgingWarning, match="status 500"):
        assert resolver(TEXT).to_json()["bridging"] == Resolver.load()(TEXT).to_json()["bridging"]
    (link,) = resolver(TEXT).bridging
    assert (link.antecedent.text, link.confirmed_by, link.alternatives) == ("a boat", "judge", None)
    assert "A Ana" in server.requests[0][2]["messages"][1]["content"]
    assert resolver.__reduce_ex__(4)[0].keywords["reviewer"] is reviewer


def test_predict_reviews_and_its_status_tells_of_gaps(server, capsys):
    command = [
        "predict",
        "--text",
        "We toured a church. It was cold, and they had no other choice. Prices were high.",
        "-o",
        "out.jsonl",
    ]
    assert main([*command, "--review-url", server.url]) == 1
    assert "both --review-url and --review-model" in capsys.readouterr().err
    server.replies = [says("Pardon?")]
    assert main([*command, "--review-url", server.url, "--review-model", "judge"]) == 1
    assert "Pardon?" in capsys.readouterr().err
    assert output().tokens[:2] == ["We", "toured"]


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
    """A tiny model's reply is seldom usable, but the server must take the request and give one."""
    options = ["--model", REAL_MODEL, "--parameters", '{"max_tokens": 12}', "--timeout", "600"]
    status, messages = review(real_url, *options), capsys.readouterr().err
    assert status == 0 or re.search(r"without an answer: \d unusable$", messages, re.M), messages
    assert output().tokens == boat().tokens
