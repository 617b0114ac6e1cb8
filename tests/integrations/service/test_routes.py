"""What a request gets, from a real server on the loopback with a toy model."""

import json
from contextlib import ExitStack
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridging_plugin import Document, __version__
from bridging_plugin.formats import read_documents
from bridging_plugin.integrations.service.admission import Origins
from tests.integrations.service.conftest import Service

TEXT = "A boat  lost\r\nits mast"


def test_a_record_comes_back_annotated_with_its_own_keys(service):
    response = service.client.post("/predict", json={"id": "a", "text": TEXT, "stars": [4]})
    assert response.headers["content-type"] == "application/json"
    assert response.text.count("\n") == 1
    document = Document.from_json(response.content)
    assert (document.id, document.text, document.extra) == ("a", TEXT, {"stars": [4]})
    (link,) = document.bridging
    assert (link.anaphor.start_char, link.anaphor.text) == (14, "its mast")


def test_the_answer_can_be_the_explicit_text(service):
    response = service.client.post("/predict?to=explicit", json={"text": "the boat lost the mast"})
    assert response.text == "the boat lost the mast [of the boat]\n"


def test_a_file_as_an_editor_saves_it_gives_the_same_answer(service):
    saved = json.dumps({"text": TEXT}, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    form = {"content-type": "application/x-www-form-urlencoded"}  # What `curl -d` says.
    response = service.client.post("/predict", content=saved, headers=form)
    assert response.json() == service.predict(TEXT).json()


MARKDOWN = "---\r\ntitle: x\r\n---\r\n# Café\r\n`rm -r` a [boat](b.html) lost *its mast*\r\n"
AS_FILE = {"content-type": "Text/Markdown; charset=UTF-8"}


def test_markdown_as_a_file_or_in_a_record_gives_what_its_file_gives(service, tmp_path):
    (path := tmp_path / "text.md").write_bytes(MARKDOWN.encode("utf-8-sig"))
    (expected,) = (service.model.annotate(own).to_json() for own in read_documents(path))
    assert expected["sentences"] == [["Café"], ["a", "boat", "lost", "its", "mast"]]
    for query in ("", "?from=markdown"):
        sent = service.client.post(f"/predict{query}", content=path.read_bytes(), headers=AS_FILE)
        assert sent.json() == expected
    keys = {"id": "a", "context": "a yard", "stars": 4}
    sent = service.client.post("/predict?from=markdown", json={"text": MARKDOWN} | keys)
    assert sent.json() == expected | keys | {"given_context": {"text": "a yard"}}


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"# Boats", {}, 400, "Content-Type: text/markdown"),
        (b"", AS_FILE, 400, "the body is empty"),
        ("# Café".encode("cp1252"), AS_FILE, 400, "not UTF-8"),
        ("# Boats".encode("utf-16-le"), AS_FILE, 400, "not UTF-8"),
        (b"Hi\n\n" + b">" * 200 + b" deep", AS_FILE, 400, ":3: lists or quotations are nested"),
        (b"[" * 100_001, AS_FILE, 413, "--max-bytes"),
    ],
    ids=range(6),
)
def test_bad_markdown_is_refused_with_its_cause(service, body, headers, status, cause):
    response = service.client.post("/predict?from=markdown", content=body, headers=headers)
    assert response.status_code == status and cause in response.json()["detail"]


@settings(max_examples=25)
@given(st.text())
def test_any_text_comes_back_as_it_was(service, text):
    assert service.predict(text).json()["text"] == text


@pytest.mark.parametrize(
    ("keys", "context"),
    [
        ({"context": "a kettle"}, "a kettle"),
        ({"given_context": {"text": "a kettle"}}, "a kettle"),
        ({"context": " "}, None),
        ({"context": {"shop": 7}}, None),
    ],
)
def test_a_context_reaches_the_model(service, keys, context):
    answer = service.client.post("/predict", json={"text": "Hot", **keys}).json()
    assert service.model.contexts[-1] == context
    assert answer.get("context") == keys.get("context")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "the body is empty"),
        (b"Ana rowed.", "not valid JSON at column 1"),
        (b'{"text": "a"}\n{"text": "b"}', "trailing characters"),
        (b'[{"text": "a"}]', "a document is a JSON object"),
        (b'{"txt": "a"}', "needs 'text' or 'sentences', but this has 'txt'"),
        (b'{"text": 5}', "text should be a valid string"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "\\ud83d"}', "surrogate"),
        (b'{"text": "a", "size": 1e999}', "infinity"),
        (b'{"text": "a", "mentions": [{"start": 0, "end": 2}]}', "mention 0 spans tokens 0 to 2"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(service, body, cause):
    response = service.client.post("/predict", content=body)
    assert response.status_code == 400 and cause in response.json()["detail"]
    assert service.queue() == 0


def test_the_answer_can_be_the_viewers_page(service):
    response = service.predict(TEXT, to="html")
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert response.text.startswith("<!DOCTYPE html>") and ">its mast</span>" in response.text


@pytest.mark.parametrize(("name", "value"), [("to", "pdf"), ("from", "pdf"), ("threshold", "0.5")])
def test_no_parameter_is_ignored(service, name, value):
    response = service.predict(TEXT, **{name: value})
    assert response.status_code == 400 and repr(name) in response.json()["detail"]


def test_every_format_says_why_a_text_was_passed_over(service):
    for to in ("explicit", "html", "jsonl"):
        response = service.predict("Das Boot sank", to=to)
        assert unquote(response.headers["bridging-not-annotated"]) == "<it> is\nGermän"
    assert response.json()["not_annotated"] == "<it> is\nGermän"
    assert "bridging-not-annotated" not in service.predict(TEXT).headers


EVIL = {"host": "evil.example:8000", "origin": "http://evil.example:8000"}
PROXY = {"host": "links.example", "x-forwarded-for": "192.0.2.1"}
PAGE = {"origin": "https://links.example"}


@pytest.mark.parametrize(
    ("headers", "loopback", "public", "named"),
    [
        ({"host": "LocalHost:9", "origin": "http://LocalHost:9"}, 200, 200, 200),
        ({"host": "[::1]:8000"}, 200, 200, 200),
        ({"host": "container:8000"}, 403, 200, 403),
        ({"host": "localhost.evil.example"}, 403, 200, 403),
        ({"host": "[broken"}, 403, 200, 403),
        (EVIL, 403, 200, 403),
        (EVIL | {"x-forwarded-for": "192.0.2.1", "x-requested-with": "fetch"}, 403, 200, 403),
        ({"origin": "http://evil.example", "sec-fetch-site": "cross-site"}, 403, 403, 403),
        ({"origin": "http://127.0.0.1:9"}, 403, 403, 403),
        ({"origin": "null"}, 403, 403, 403),
        (PROXY, 200, 200, 200),
        (PROXY | PAGE, 403, 200, 200),
        (PAGE | {"sec-fetch-site": "same-origin"}, 200, 200, 200),  # The proxy rewrote the Host.
        (PAGE | {"x-requested-with": "fetch"}, 200, 200, 200),
        (PAGE, 403, 403, 200),
    ],
)
def test_other_sites_are_refused_and_proxies_are_not(three, headers, loopback, public, named):
    answers = [s.client.post("/predict", json={"text": "Hi"}, headers=headers) for s in three]
    assert [answer.status_code for answer in answers] == [loopback, public, named]


@pytest.fixture(scope="module")
def three(service):
    with ExitStack() as stack:
        others = (Origins(any_host=True), Origins({"links.example"}))
        yield [service, *(Service(stack, origins) for origins in others)]


def test_no_route_answers_a_foreign_host_and_no_other_site_gets_leave(service):
    for method, path in [("GET", "/"), ("POST", "/"), ("GET", "/health")]:
        response = service.client.request(method, path, headers=EVIL)
        assert response.status_code == 403 and "--allow-host" in response.json()["detail"]
    asking = {"origin": "http://evil.example", "access-control-request-method": "POST"}
    assert service.client.options("/predict", headers=asking).status_code == 405


def test_health_names_the_model(service):
    expected = {"status": "ok", "version": __version__, "model": "<toy>", "queue": 0}
    assert service.client.get("/health").json() == expected
