"""A tiny model behind the service, and a mock review server behind that."""

import pytest

from bridging_plugin import Document, Resolver, Reviewer
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.integrations.service.batching import in_stages
from tests.conftest import ROOT
from tests.mock_reviewer import KEY, review_server  # noqa: F401

V1 = ROOT / "tests/release/v1"
TEXT = "Omar rented a cabin with his sister. The door was stuck, so they pushed it."


def load(reviewer=None):
    return Resolver.load(V1 / "cascade.tar.gz", encoder=V1.parent / "encoder", reviewer=reviewer)


def links(document):
    return [(k.anaphor.text, k.antecedent.text, k.score, k.confirmed_by) for k in document.bridging]


@pytest.fixture
def server(review_server):  # noqa: F811
    return review_server


@pytest.fixture
def reviewer(server):
    return Reviewer(server.url, "judge", ask_below=1, retries=0)


def serve(start, reviewer, seconds=60):
    return start(annotate=in_stages(load(reviewer), 4000, 20, seconds))


def test_a_slow_review_holds_up_only_its_request_which_gets_what_python_gives(
    start, server, reviewer
):
    service = serve(start, reviewer)
    server.may_answer.clear()
    record = {"text": TEXT, "not_reviewed": "in an earlier answer"}
    slow = service.threads.submit(service.client.post, "/predict", json=record)
    assert server.asked.wait(60)
    assert service.predict("Rain").status_code == 200
    assert not slow.done()
    server.may_answer.set()
    response = slow.result()
    found = Document.from_json(response.content)
    assert links(found) == links(load(reviewer)(TEXT))
    assert "judge" in [link.confirmed_by for link in found.bridging]
    assert found.extra == {"input_not_reviewed": "in an earlier answer"}
    assert "bridging-not-reviewed" not in response.headers
    assert server.keys == [f"Bearer {KEY}"]


def test_a_long_text_takes_turns_at_the_review_server(start, server):
    service = serve(start, Reviewer(server.url, "judge", ask_below=1, jobs=1))
    server.may_answer.clear()
    long = " ".join(TEXT.replace("Omar", f"Omar{number}") for number in range(250))
    pending = [service.threads.submit(service.predict, long)]
    assert server.asked.wait(60)
    pending.append(service.threads.submit(service.predict, TEXT.replace("Omar", "Ines")))
    service.wait_for_queue(2)
    service.predict("Rain")  # By now, the short text is through the model too.
    server.may_answer.set()
    assert all("not_reviewed" not in response.result().json() for response in pending)
    assert any("Ines" in passage for passage in server.passages[:-1])


@pytest.mark.parametrize(("status", "kind"), [(500, "failed"), (401, "failed"), (0, "timed out")])
def test_a_failed_review_is_said_and_loses_no_link(start, server, reviewer, status, kind):
    service = serve(start, reviewer, seconds=60 if status else 0.05)
    if status:
        server.status = status
    else:
        server.may_answer.clear()
    with pytest.warns(BridgingWarning, match=f"status {status}|--review-timeout") as caught:
        response = service.predict(TEXT)
        page = service.client.post("/", json={"text": TEXT})
    assert links(Document.from_json(response.content)) == links(load()(TEXT)) != []
    note = response.json()["not_reviewed"]
    assert note.endswith(kind) and response.headers["bridging-not-reviewed"] == note
    assert page.json()["not_reviewed"] == note
    assert KEY not in str([warning.message for warning in caught])
