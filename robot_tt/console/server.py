"""The web server: the pages, their routes, and the live page's WebSocket."""

import asyncio
import gc
import mimetypes
import socket
import sys
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from robot_tt.console.guard import Guard
from robot_tt.console.hub import Hub

STATIC = Path(__file__).with_name("static")
MAX_MESSAGE_BYTES = 64 << 10


def application(token: str | None, sessions: Path, hub: Hub | None, launch: str = "") -> Guard:
    """With no `hub` there is no service, and only review. `launch` is the service's, for `setup_routes`."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as text/plain, which is no module

    def load_api() -> ASGIApp:
        from robot_tt.console import api

        app = api.routes(token, sessions, hub is not None, launch)
        gc.freeze()  # else reading a session has the collector go through every module, again and again
        return app

    routes = [
        Route("/", _page("live.html", None if hub else "/review")),
        Route("/review", _page("review.html")),
        Route("/setup", _page("setup.html", None if launch else "/")),
        Mount("/static", StaticFiles(directory=STATIC)),
        Mount("/api", _Lazy(load_api) if hub else load_api()),
        *([WebSocketRoute("/live", hub.attend)] if hub else []),
    ]
    return Guard(Starlette(routes=routes), token)


def serve(
    listener: socket.socket,
    token: str | None,
    sessions: Path,
    hub: Hub | None,
    stop: threading.Event,
    launch: str = "",
) -> None:
    # A key press must not wait long for a thread that is reading a session.
    sys.setswitchinterval(0.000_5)
    # Connections inherit this. asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    settings = uvicorn.Config(
        application(token, sessions, hub, launch),
        lifespan="off",
        log_level="error",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
    )
    server = uvicorn.Server(settings)
    gc.freeze()  # a full collection would hold up a key press

    def await_stop() -> None:
        stop.wait()
        server.should_exit = True

    async def run() -> None:
        async with asyncio.TaskGroup() as tasks:
            following = [tasks.create_task(hub.run())] if hub else []
            await server.serve([listener])
            for task in following:
                task.cancel()

    threading.Thread(target=await_stop, name="stop", daemon=True).start()
    with asyncio.Runner(
        loop_factory=asyncio.SelectorEventLoop
    ) as runner:  # the loop that ZeroMQ can use on Windows
        runner.run(run())


def _page(name: str, instead: str | None = None) -> Callable[[Request], Awaitable[Response]]:
    async def answer(_: Request) -> Response:
        return RedirectResponse(instead) if instead else FileResponse(STATIC / name)

    return answer


class _Lazy:
    """Loaded at its first request, on a thread. FastAPI and numpy would double the console's start."""

    def __init__(self, load: Callable[[], ASGIApp]) -> None:
        self._load = load
        self._loading: asyncio.Task[ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(self._load))
        app = await self._loading
        await app(scope, receive, send)
