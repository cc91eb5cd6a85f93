"""The page's server: on loopback, on a thread of its own, behind a secret in the address."""

import asyncio
import json
import logging
import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from typing import TYPE_CHECKING

from moveset.diagram.theme import style_sheet
from moveset.errors import MovesetError, require
from moveset.inspector import recording
from moveset.inspector.shapes import Subject
from moveset.inspector.visit import Visit

if TYPE_CHECKING:
    from websockets.asyncio.server import ServerConnection
    from websockets.http11 import Request, Response

_SECONDS_BETWEEN_NEWS = 1 / 15
_LONGEST_REQUEST = 4096
_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "json": "application/json",
    "svg": "image/svg+xml",
}

# A browser that goes away in mid-sentence is no news for the game's console.
_log = logging.getLogger("moveset.inspector")
_log.addHandler(logging.NullHandler())
_log.setLevel(logging.ERROR)


class Server:
    """`subjects` is called on the server's thread, and gives the machines by number."""

    def __init__(
        self, subjects: Callable[[], Mapping[int, Subject]], *, is_recording: bool = False
    ) -> None:
        require("websockets", "inspect")
        require("pygraphviz", "inspect")
        self._subjects = subjects
        self._is_recording = is_recording
        self._visits = 0
        self._token = secrets.token_urlsafe(18)
        try:
            self._socket = socket.create_server(("127.0.0.1", 0))
        except OSError as error:
            raise MovesetError(f"The inspector cannot listen on 127.0.0.1: {error}") from None
        port = self._socket.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}/{self._token}/"
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="moveset inspector", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        try:
            self._loop.run_until_complete(self._serve())
        finally:
            self._loop.close()

    async def _serve(self) -> None:
        from websockets.asyncio.server import serve

        async with serve(
            self._talk,
            sock=self._socket,
            process_request=self._answer,
            max_size=_LONGEST_REQUEST,
            compression=None,
            close_timeout=1,
            server_header=None,
            logger=_log,
        ):
            await self._closing.wait()

    def _answer(self, connection: "ServerConnection", request: "Request") -> "Response | None":
        """A file, a refusal, or None to go on to a WebSocket."""
        token, slash, name = request.path.partition("?")[0].removeprefix("/").partition("/")
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        # Host stops a name that is made to resolve to loopback, and Origin stops other pages.
        is_ours = len(hosts) == 1 and hosts[0] in self._hosts
        is_ours = is_ours and (origins == [f"http://{hosts[0]}"] or (not origins and name != "ws"))
        if not (is_ours and secrets.compare_digest(ascii(token), ascii(self._token))):
            problem = "Open the address that the game printed, exactly as it is.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, problem)
        if name == "ws":
            return None
        if not slash:
            response = connection.respond(HTTPStatus.FOUND, "")
            response.headers["Location"] = f"/{self._token}/"
            return response
        name = name or "index.html"
        if (text := self._file(name)) is None:
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file.\n")
        response = connection.respond(HTTPStatus.OK, text)
        del response.headers["Content-Type"]
        response.headers.update(
            {
                "Content-Type": f"{_TYPES[name.rpartition('.')[2]]}; charset=utf-8",
                "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; "
                f"base-uri 'none'; connect-src ws://{hosts[0]}",
                "X-Content-Type-Options": "nosniff",
                "Referrer-Policy": "no-referrer",
                "Cache-Control": "no-store",
            }
        )
        return response

    def _file(self, name: str) -> str | None:
        if name == "recording.json":
            return recording.dump(self._subjects().values())
        if name == "diagram.css":
            return style_sheet()
        for asset in (files("moveset.inspector") / "page").iterdir():
            if asset.name == name and name.rpartition(".")[2] in _TYPES:
                return asset.read_text(encoding="utf-8")
        return None

    async def _talk(self, connection: "ServerConnection") -> None:
        from websockets.exceptions import ConnectionClosed

        visit = Visit(self._subjects, self._is_recording)

        async def listen() -> None:
            with suppress(ConnectionClosed):
                async for text in connection:
                    visit.hear(text)

        listening = asyncio.create_task(listen())
        self._visits += 1
        try:
            with suppress(ConnectionClosed):
                while not listening.done():
                    for message in await visit.news():
                        await connection.send(json.dumps(message))
                    await asyncio.wait([listening], timeout=_SECONDS_BETWEEN_NEWS)
        finally:
            listening.cancel()
            self._visits -= 1
            if not self._visits:
                for subject in self._subjects().values():
                    subject.release()
