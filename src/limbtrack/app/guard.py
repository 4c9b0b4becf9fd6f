"""Keeping everyone but the operator's own browser away from the server."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 16 * 2**20

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Not no-referrer, under which browsers send `Origin: null` to the page's own server.
    "Referrer-Policy": "same-origin",
    # Pictures of pupils stay out of the browser's cache.
    "Cache-Control": "no-store",
}


class Guard:
    """ASGI middleware that wants the token, or its cookie, and this server's Host and Origin.

    A `ticket` stands for the token once.
    """

    def __init__(self, app: ASGIApp, token: str, port: int, ticket: str | None) -> None:
        self._app = app
        self._token, self._ticket = token, ticket
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        # Browsers share cookies between ports, so two servers need two names.
        self._cookie = f"limbtrack-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        has_token = self._admits(request.query_params.get("token"))
        refusal = self._refusal(request, has_token)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if not refusal and has_token:
                    cookie = f"{self._cookie}={self._token}; HttpOnly; Path=/; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await (refusal or self._app)(scope, receive, send_with_headers)

    def _admits(self, given: str | None) -> bool:
        if self._ticket and _matches(given, self._ticket):
            self._ticket = None
            return True
        return _matches(given, self._token)

    def _refusal(self, request: Request, has_token: bool) -> Response | None:
        headers = request.headers
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("limbtrack answers only its own page.", 403)
        if not has_token:
            if not _matches(request.cookies.get(self._cookie), self._token):
                return PlainTextResponse(
                    "This address is incomplete or out of date. "
                    "Use the whole address that limbtrack showed when it started.",
                    401,
                )
            # A page on another port is sent the cookie too, and its images carry no Origin.
            if headers.get("sec-fetch-site") not in (None, "none", "same-origin"):
                return PlainTextResponse("limbtrack answers only its own page.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"That is more than {MAX_BODY_BYTES >> 20} MB.", 413)
        return None


def _matches(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(), secret.encode())
