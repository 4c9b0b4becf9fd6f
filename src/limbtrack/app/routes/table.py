"""Plain functions as routes.

A function's first parameter says what it works on: the library, or the open project that the path
names. Its second, if it has one, is the model that the path, query and JSON body must fit. It runs
on a thread, and returns a response, a dictionary for JSON, or None for the project's new state.
"""

import json
import logging
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from limbtrack.app.folders import Forbidden
from limbtrack.app.library import Library
from limbtrack.app.notices import for_page
from limbtrack.errors import InputError
from limbtrack.files import validate

PROJECT = "/api/projects/{project}"

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Frame = Annotated[int, Field(ge=0, le=2**31)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Table:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.routes: list[Route] = []

    def get(self, path: str) -> Callable[[Handler], Handler]:
        return self._adding(path, "GET")

    def post(self, path: str) -> Callable[[Handler], Handler]:
        return self._adding(path, "POST")

    def _adding(self, path: str, method: str) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            kinds = [kind for name, kind in get_type_hints(handler).items() if name != "return"]

            async def endpoint(request: Request) -> Response:
                body = await request.body()
                return await run_in_threadpool(_answer, handler, kinds, request, body)

            self.routes.append(Route(self._prefix + path, endpoint, methods=[method]))
            return handler

        return add


def parsed(text: str | bytes) -> dict[str, Any]:
    try:
        content = json.loads(text or "{}")
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError("The request is not a JSON object.")
    return content


def _answer(
    handler: Callable[..., Any], kinds: list[Any], request: Request, body: bytes
) -> Response:
    try:
        given = {**request.query_params, **parsed(body), **request.path_params}
        given.pop("token", None)
        subject = library = request.app.state.library
        if kinds[0] is not Library:
            subject = library.desk(given.pop("project"))
            if not isinstance(subject, kinds[0]):
                raise InputError("That cannot be done with this kind of project.")
        answer = handler(subject, *(validate(model, given, "") for model in kinds[1:]))
        if isinstance(answer, Response):
            return answer
        content = json.dumps(subject.state() if answer is None else answer, allow_nan=False)
        return Response(content, media_type="application/json")
    except (InputError, OSError) as error:
        cause = for_page(error).encode(errors="replace")
        return PlainTextResponse(cause, 403 if isinstance(error, Forbidden) else 400)
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", request.url.path)
        words = f"Something went wrong inside limbtrack ({error!r}). Your earlier marks are saved."
        return PlainTextResponse(words, 500)
