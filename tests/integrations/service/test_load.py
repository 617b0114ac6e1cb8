"""Batches, limits and failures. The toy model stops at "wait", so nothing depends on timing."""

import asyncio
import json
import platform
import select
import socket
from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest

from bridging_plugin import Document
from bridging_plugin.integrations.service import admission, batching


def answer_together(service, texts):
    """The responses to texts that all arrive while the model is busy."""
    pending = [service.send(text) for text in ["wait", *texts]]
    service.settle()
    service.model.may_go_on.set()
    return [response.result() for response in pending[1:]]


def test_requests_that_wait_make_one_batch_and_each_gets_its_own_answer(start):
    service, texts = start(), [f"text {number}" for number in range(16)]
    assert [r.json()["text"] for r in answer_together(service, texts)] == texts
    assert service.model.batches == [["wait"], texts]


def test_clients_that_ask_in_a_loop_come_to_share_a_batch(monkeypatch):
    monkeypatch.setattr(batching, "_PATIENCE", 1e9)
    monkeypatch.setattr(batching, "_LONGEST_WAIT", 60)
    sizes = []

    def pipe(documents):
        sizes.append(len(documents))
        return documents

    async def client(batcher, requests):
        for _ in range(requests):
            await batcher.annotate(Document("text", [["Rain"]]))

    async def crowd():
        batcher = batching.Batcher(pipe, tokens=40)
        early = asyncio.create_task(client(batcher, 3))
        await asyncio.sleep(0)
        await asyncio.gather(early, client(batcher, 2), client(batcher, 2))

    asyncio.run(crowd())
    assert sizes == [1, 3, 3]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the holes are glibc's")
def test_the_memory_that_a_batch_has_freed_goes_back_to_the_system():
    kept, sizes = [], []

    def pipe(documents):
        kept.extend([b"x" * 50_000 for _ in range(2000)][::20])  # Leaves 95 MB of holes.
        sizes.append(psutil.Process().memory_info().rss)
        return documents

    asyncio.run(batching.Batcher(pipe, tokens=40).annotate(Document("text", [["Rain"]])))
    assert psutil.Process().memory_info().rss < sizes[0] - 50e6


def test_short_texts_are_not_held_up_by_a_long_one_that_came_later(start):
    service, long = start(), "word " * 41
    answer_together(service, ["one", "two", long, "three"])
    assert service.model.batches[1:] == [["one", "two"], [long], ["three"]]


def test_a_document_that_breaks_the_model_fails_alone(start, caplog):
    service = start()
    one, broken, two = answer_together(service, ["one", "break", "two"])
    assert (one.json()["text"], two.json()["text"]) == ("one", "two")
    assert broken.status_code == 500 and "RuntimeError" in broken.json()["detail"]
    service.stop()
    assert "out of memory" in caplog.text


def test_during_a_prediction_health_and_the_page_answer_and_a_full_queue_refuses(start):
    service = start(max_queue=2)
    pending = [service.send("wait"), service.send("next")]
    assert service.client.get("/health").json()["status"] == "ok"
    assert service.client.get("/").status_code == 200
    refusal = service.predict("too many")
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
    assert "full at 2 (--max-queue)" in refusal.json()["detail"]
    assert not any(response.done() for response in pending)
    service.model.may_go_on.set()
    assert [response.result().status_code for response in pending] == [200, 200]
    assert service.predict("again").status_code == 200


def test_a_client_that_leaves_frees_its_place_and_costs_no_prediction(start, caplog):
    service = start()
    with closing(HTTPConnection("127.0.0.1", service.port)) as running:
        running.request("POST", "/predict", '{"text": "wait"}')
        assert service.model.has_stopped.wait(60)
        with closing(HTTPConnection("127.0.0.1", service.port)) as waiting:
            waiting.request("POST", "/predict", '{"text": "gone"}')
            service.wait_for_queue(2)
            service.settle()
    with closing(HTTPConnection("127.0.0.1", service.port)) as halfway:
        halfway.request("POST", "/predict", '{"te', {"content-length": "99"})
    service.wait_for_queue(0)
    service.model.may_go_on.set()
    assert service.predict("stays").status_code == 200
    assert service.model.batches == [["wait"], ["stays"]]
    assert "Traceback" not in caplog.text


def stall(service):
    connection = HTTPConnection("127.0.0.1", service.port, timeout=60)
    connection.request("POST", "/predict", '{"te', {"content-length": "9999"})
    return closing(connection)


def test_stalled_uploads_count_and_only_whole_requests_hold_off_a_stop(start, monkeypatch):
    monkeypatch.setattr(admission, "PATIENCE", 600)
    service = start(max_queue=2)
    pending = service.send("wait")
    with stall(service) as stalled:
        service.wait_for_queue(2, uploads=1)
        with stall(service) as another:
            assert "queue is full" in json.load(another.getresponse())["detail"]
        service.server.should_exit = True
        assert json.load(stalled.getresponse())["detail"] == "the service is stopping"
        service.stop()
    assert pending.result().json()["text"] == "wait"


def test_an_upload_that_stalls_or_drips_is_timed_out(start, monkeypatch):
    monkeypatch.setattr(admission, "PATIENCE", 0.2)
    service = start()
    with stall(service) as stalled, stall(service) as dripping:
        for _ in range(500):
            if select.select([dripping.sock], [], [], 0.02)[0]:
                break
            dripping.send(b" ")
        else:
            raise AssertionError("dripping kept the request open")
        assert stalled.getresponse().status == 408
    assert service.queue() == 0


def test_a_client_that_does_not_read_its_answer_holds_off_no_stop(start, monkeypatch):
    service = start(max_bytes=10**8)
    with closing(HTTPConnection("127.0.0.1", service.port)) as deaf:
        deaf.connect()
        deaf.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.request("POST", "/predict", json.dumps({"text": "Hi", "padding": "x" * 10**7}))
        assert select.select([deaf.sock], [], [], 60)[0]
        monkeypatch.setattr(admission, "PATIENCE", 0.1)
        service.stop()
        assert service.running.done()


def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_size(start):
    service, body = start(max_bytes=30), b'{"text": "Ana rowed"}'.ljust(30)
    for content, status in [
        (body, 200),
        (iter([body[:9], body[9:]]), 200),
        (body + b" ", 413),
        (iter([body, b" "]), 413),
    ]:
        assert service.client.post("/predict", content=content).status_code == status
    with closing(HTTPConnection("127.0.0.1", service.port, timeout=60)) as connection:
        connection.request("POST", "/predict", headers={"content-length": "1000000000"})
        assert "more than 30 bytes" in json.load(connection.getresponse())["detail"]
