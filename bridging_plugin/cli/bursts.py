"""Documents from a pipe, in groups that end whenever the program at its other end pauses."""

from collections.abc import Iterator
from queue import Empty, Queue
from threading import Thread

from bridging_plugin.core.document import Document

PAUSE = 0.02
"""Seconds without a document, after which those that have come are answered."""

_Item = Document | BaseException | None
"""A document, what ended the reading, or `None` after the last."""


def bursts(documents: Iterator[Document]) -> Iterator[Iterator[Document]]:
    """Exhaust each group before asking for the next. An error comes where its document would.

    A thread reads, since no system call tells whether a whole record is waiting: part of it may
    lie in Python's buffers. That thread stays a few documents ahead at most.
    """
    queue: Queue[_Item] = Queue(maxsize=8)
    Thread(target=_read, args=(documents, queue), daemon=True).start()
    while (first := queue.get()) is not None:
        yield _burst(first, queue)


def _read(documents: Iterator[Document], queue: Queue[_Item]) -> None:
    try:
        for document in documents:
            queue.put(document)
    except BaseException as error:
        queue.put(error)
    else:
        queue.put(None)


def _burst(item: _Item, queue: Queue[_Item]) -> Iterator[Document]:
    while item is not None:
        if isinstance(item, BaseException):
            raise item
        yield item
        try:
            item = queue.get(timeout=PAUSE)
        except Empty:
            return
    queue.put(None)  # For `bursts` to see too.
