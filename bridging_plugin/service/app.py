"""The routes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from bridging_plugin.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.service import page, records
from bridging_plugin.service.admission import Gate, Refusal
from bridging_plugin.service.batching import Batcher
from bridging_plugin.version import VERSION

if TYPE_CHECKING:
    from fastapi import FastAPI


def make_app(model: str, gate: Gate, batcher: Batcher) -> "FastAPI":
    from fastapi import FastAPI, Request, Response
    from fastapi.responses import HTMLResponse, JSONResponse
    from starlette.requests import ClientDisconnect

    # The generated documentation would load its scripts from the internet.
    app = FastAPI(openapi_url=None)
    # Reading or writing a long text takes seconds, for which the event loop must not stop.
    clerk = ThreadPoolExecutor(1, "clerk")

    async def answer(write: Callable[[Document], str], body: bytes) -> str:
        document = await asyncio.wrap_future(clerk.submit(records.read, body))
        annotated = await batcher.annotate(document)
        return await asyncio.wrap_future(clerk.submit(write, annotated))

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        write, media_type = records.writer(request.query_params)
        return Response(await gate.admit(request, partial(answer, write)), media_type=media_type)

    @app.get("/health")
    async def health() -> Response:
        return JSONResponse(
            {"status": "ok", "version": VERSION, "model": model, "queue": gate.queue}
        )

    @app.get("/")
    async def front_page() -> Response:
        return HTMLResponse(page.front(model))

    @app.post("/")
    async def front_page_result(request: Request) -> Response:
        return HTMLResponse(await gate.admit(request, partial(answer, page.result)))

    async def refuse(_: Request, error: Exception) -> Response:
        status = error.status if isinstance(error, Refusal) else 400
        headers = {"Retry-After": "1"} if status == 503 else None
        return JSONResponse({"detail": str(error)}, status, headers)

    for kind in (Refusal, InputError, ClientDisconnect):
        app.add_exception_handler(kind, refuse)

    @app.exception_handler(Exception)
    async def fail(_: Request, error: Exception) -> Response:
        cause = f"the service failed with {type(error).__name__}; its standard error has the rest"
        return JSONResponse({"detail": cause}, 500)

    return app
