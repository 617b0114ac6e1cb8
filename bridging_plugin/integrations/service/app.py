"""The routes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.integrations.service import page, records
from bridging_plugin.integrations.service.admission import Gate, Refusal
from bridging_plugin.integrations.service.batching import Annotate
from bridging_plugin.integrations.service.origins import Origins
from bridging_plugin.version import VERSION

if TYPE_CHECKING:
    from fastapi import FastAPI

_REFUSAL_HEADERS = {408: {"Connection": "close"}, 503: {"Retry-After": "1"}}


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

    async def answer(write: Callable[[Document], str], media_type: str, body: bytes) -> Response:
        document = await asyncio.wrap_future(clerk.submit(records.read, body))
        annotated = await annotate(document)
        content = await asyncio.wrap_future(clerk.submit(write, annotated))
        return Response(content, headers=records.headers(annotated), media_type=media_type)

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        return await gate.admit(request, partial(answer, *records.writer(request.query_params)))

    @app.get("/health")
    async def health() -> Response:
        return JSONResponse(
            {"status": "ok", "version": VERSION, "model": model, "queue": gate.queue}
        )

    @app.get("/")
    async def front_page() -> Response:
        return HTMLResponse(page.front(model, reviewer))

    @app.post("/")
    async def front_page_result(request: Request) -> Response:
        return await gate.admit(request, partial(answer, page.result, "text/html"))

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
