"""The routes, what they read and write, and the server that runs them."""

import asyncio
import io
import signal
import socket
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from string import punctuation
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from bridging_plugin.core.document import Context, Document
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.formats import markdown, write_documents
from bridging_plugin.formats.source import Record, is_text
from bridging_plugin.integrations.service import admission, front_page
from bridging_plugin.integrations.service.admission import Gate, Origins, Refusal
from bridging_plugin.integrations.service.batching import NOT_REVIEWED, Annotate
from bridging_plugin.version import VERSION

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI

_REFUSAL_HEADERS = {408: {"Connection": "close"}, 503: {"Retry-After": "1"}}

MEDIA_TYPES = {"jsonl": "application/json", "html": "text/html", "explicit": "text/plain"}
_MARKDOWN_TYPES = ("text/markdown", "text/x-markdown")


def make_app(
    model: str, origins: Origins, gate: Gate, annotate: Annotate, reviewer: str | None = None
) -> "FastAPI":
    from fastapi import Depends, FastAPI, Request, Response
    from fastapi.responses import HTMLResponse, JSONResponse
    from starlette.requests import ClientDisconnect

    async def check_origin(request: Request) -> None:
        origins.check(request.headers)

    # The generated documentation would load its scripts from the internet.
    app = FastAPI(openapi_url=None, dependencies=[Depends(check_origin)])
    # Reading or writing a long text takes seconds, for which the event loop must not stop.
    clerk = ThreadPoolExecutor(1, "clerk")

    async def answer(request: Request, write: Callable[[Document], str], kind: str) -> Response:
        read = _reader(request.query_params, request.headers.get("content-type", ""))

        async def work(body: bytes) -> Response:
            annotated = await annotate(await asyncio.wrap_future(clerk.submit(read, body)))
            content = await asyncio.wrap_future(clerk.submit(write, annotated))
            return Response(content, headers=_headers(annotated), media_type=kind)

        return await gate.admit(request, work)

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        return await answer(request, *_writer(request.query_params))

    @app.get("/health")
    async def health() -> Response:
        return JSONResponse(
            {"status": "ok", "version": VERSION, "model": model, "queue": gate.queue}
        )

    @app.get("/")
    async def front() -> Response:
        return HTMLResponse(front_page.html(model, reviewer))

    @app.post("/")
    async def front_result(request: Request) -> Response:
        return await answer(request, front_page.result, "application/json")

    async def refuse(_: Request, error: Exception) -> Response:
        status = error.status if isinstance(error, Refusal) else 400
        return JSONResponse({"detail": str(error)}, status, _REFUSAL_HEADERS.get(status))

    for kind in (Refusal, InputError, ClientDisconnect):
        app.add_exception_handler(kind, refuse)

    @app.exception_handler(Exception)
    async def fail(_: Request, error: Exception) -> Response:
        cause = f"the service failed with {type(error).__name__}; its standard error has the rest"
        return JSONResponse({"detail": cause}, 500)

    return app


def _reader(query: Mapping[str, str], content_type: str) -> Callable[[bytes], Document]:
    if unknown := query.keys() - {"from", "to"}:
        raise InputError(f"there is no parameter {min(unknown)!r}; there are 'from' and 'to'")
    format = query.get("from")
    if format not in (None, "markdown"):
        raise InputError(f"'from' is {format!r}; use markdown, or leave it out for plain text")
    if content_type.partition(";")[0].strip().lower() in _MARKDOWN_TYPES:
        return _read_markdown_file
    return _read_markdown_record if format else _read


def _read_markdown_file(body: bytes) -> Document:
    if not body.strip():
        raise InputError("the body is empty; send a file, as with curl's --data-binary @FILE")
    return _markdown(body.decode("utf-8-sig", "surrogateescape"))


def _read_markdown_record(body: bytes) -> Document:
    if not body.removeprefix(BOM_UTF8).lstrip().startswith(b"{"):
        raise InputError("the body is no record; send a file with Content-Type: text/markdown")
    record = _read(body).unannotated(keep_mentions=False)
    prose = _markdown(record.text)
    return replace(record, sentences=prose.sentences, markup=prose.markup)


def _markdown(text: str) -> Document:
    if not is_text(text):
        raise InputError("the Markdown is not UTF-8 text")
    return markdown.parse(Record("<markdown>", 1, [text], "text"))


def _read(body: bytes) -> Document:
    """A JSON Lines record, in which a string under `context` is what the text is about."""
    if not body.strip():
        raise InputError('the body is empty; send a record such as {"text": "Ana bought a boat."}')
    document = Document.from_json(body)
    context = document.extra.get("context")
    if isinstance(context, str) and context.strip():
        document.context = Context(context)
    return document


def _writer(query: Mapping[str, str]) -> tuple[Callable[[Document], str], str]:
    """What writes the answer that a request's query asks for, and that answer's media type."""
    format = query.get("to", "jsonl")
    if format not in MEDIA_TYPES:
        raise InputError(f"'to' is {format!r}; use one of {', '.join(MEDIA_TYPES)}")
    return partial(_write, format), MEDIA_TYPES[format]


def _headers(document: Document) -> dict[str, str]:
    """What a client must know even if the answer's format has no place for it."""
    notes = {
        "Bridging-Not-Annotated": document.not_annotated,
        "Bridging-Not-Reviewed": document.extra.get(NOT_REVIEWED),
    }
    safe = f" {punctuation}".replace("%", "")
    return {
        name: quote(note.strip(), safe) for name, note in notes.items() if isinstance(note, str)
    }


def _write(format: str, document: Document) -> str:
    stream = io.StringIO()
    write_documents([document], stream, format)
    return stream.getvalue()


def require_server() -> None:
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise BridgingError(
            "serving needs FastAPI and uvicorn, an optional extra: "
            "pip install 'fastapi>=0.115' 'uvicorn>=0.30'"
        )


def listen(host: str, port: int) -> socket.socket:
    """Clients can connect from now on, and get their answers once `serve` runs."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise BridgingError(
            f"cannot listen on {host}, port {port} ({cause}): give another --host or --port"
        ) from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def make_server(app: "FastAPI", gate: Gate, **options: Any) -> "uvicorn.Server":
    """When told to stop it answers its queue, but waits for no client that has stalled."""
    import uvicorn

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            gate.close()
            closing = asyncio.ensure_future(super().shutdown(sockets))
            while gate.queue and not closing.done():
                await asyncio.wait([closing], timeout=0.1)
            # uvicorn would wait for ever for a client that does not read its answer.
            await asyncio.wait([closing], timeout=admission.PATIENCE)

    return Server(uvicorn.Config(app, lifespan="off", **options))


def serve(app: "FastAPI", gate: Gate, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM."""
    # uvicorn raises the signal again at its end. As a `KeyboardInterrupt`, that would make Python
    # wait for the model's thread, even after a second Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    make_server(app, gate, log_level="warning").run([listener])
