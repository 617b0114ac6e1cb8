import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import httpx
import pytest

from bridging_plugin import BridgingLink, Mention
from bridging_plugin.integrations.service.admission import Gate, Origins
from bridging_plugin.integrations.service.app import address, listen, make_app, make_server
from bridging_plugin.integrations.service.batching import Batcher

PATIENCE = 60


class Model:
    """Links the last word to the first. It stops at `wait` until told, and breaks at `break`."""

    def __init__(self):
        self.batches, self.contexts = [], []
        self.has_stopped, self.may_go_on = threading.Event(), threading.Event()

    def pipe(self, documents):
        self.batches.append([document.text for document in documents])
        for document in documents:
            self.contexts.append(document.context and document.context.text)
            if document.text == "wait":
                self.has_stopped.set()
                assert self.may_go_on.wait(PATIENCE)
            if document.text == "break":
                raise RuntimeError("out of memory")
            yield self.annotate(document)

    def annotate(self, document):
        if document.text.startswith("Das "):
            return replace(document, mentions=[], bridging=[], not_annotated="<it> is\nGermän")
        size = len(document.tokens)
        if size < 4:
            return replace(document, mentions=[], bridging=[])
        first, last = Mention(0, 2, 0, "new"), Mention(size - 2, size, 1, "bridging")
        link = BridgingLink(last, first, ["entity-meronomy"], 0.99)
        return replace(document, mentions=[first, last], bridging=[link])


class Service:
    def __init__(self, stack, origins=None, annotate=None, **limits):
        self.model = Model()
        self.gate = gate = Gate(**{"max_bytes": 100_000, "max_queue": 20} | limits)
        listener = stack.enter_context(listen("127.0.0.1", 0))
        self.url, self.port = address(listener), listener.getsockname()[1]
        app = make_app(
            "<toy>",
            origins or Origins(),
            gate,
            annotate or Batcher(self.model.pipe, tokens=40).annotate,
        )
        self.server = make_server(app, gate, log_config=None)
        self.threads = stack.enter_context(ThreadPoolExecutor(30))
        self.running = self.threads.submit(self.server.run, [listener])
        stack.callback(self.stop)
        options = {"trust_env": False, "timeout": PATIENCE}
        self.client = stack.enter_context(httpx.Client(base_url=self.url, **options))

    def stop(self):
        self.model.may_go_on.set()
        self.server.should_exit = True
        self.running.result(PATIENCE)

    def predict(self, text, **params):
        return self.client.post("/predict", json={"text": text}, params=params)

    def send(self, text):
        """A future of the response. The request is in the model or its queue on return."""
        before = self.queue()
        response = self.threads.submit(self.predict, text)
        self.wait_for_queue(before + 1)
        assert self.model.has_stopped.wait(PATIENCE)
        return response

    def queue(self):
        return self.client.get("/health").json()["queue"]

    def wait_for_queue(self, length, uploads=0):
        assert any(
            self.queue() == length and len(self.gate.uploads) == uploads for _ in range(5000)
        )

    def settle(self):
        """Records are read in order, so once a bad one is refused, all before it wait."""
        assert self.client.post("/predict", content="{").status_code == 400


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda **limits: Service(stack, **limits)


@pytest.fixture(scope="module")
def service():
    with ExitStack() as stack:
        yield Service(stack)


@pytest.fixture(autouse=True)
def uvicorn_logs_to_pytest(monkeypatch):
    """A server that was started with uvicorn's own logging keeps its records from the root."""
    for name in ("uvicorn", "uvicorn.error"):
        monkeypatch.setattr(logging.getLogger(name), "propagate", True)
