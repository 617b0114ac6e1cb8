"""The socket, and the server on it."""

import asyncio
import signal
import socket
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from bridging_plugin.errors import BridgingError
from bridging_plugin.integrations.service import admission

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI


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


def make_server(app: "FastAPI", gate: admission.Gate, **options: Any) -> "uvicorn.Server":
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


def serve(app: "FastAPI", gate: admission.Gate, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM."""
    # uvicorn raises the signal again at its end. As a `KeyboardInterrupt`, that would make Python
    # wait for the model's thread, even after a second Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    make_server(app, gate, log_level="warning").run([listener])
