"""The review page's addresses, behind a check of who is asking."""

from hmac import compare_digest
from importlib.resources import files

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from orthogon.errors import InputError
from orthogon.project.desk import Desk, checked_mark
from orthogon.report.html import environment
from orthogon.report.review import content

_MOST_BYTES = 100_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def application(desk: Desk, port: int, token: str) -> Starlette:
    """The page for a desk. Handlers are `async` so that edits run one at a time, in order."""

    async def guard(request: Request, proceed: RequestResponseEndpoint) -> Response:
        refusal = _refusal(request, port, token)
        response = PlainTextResponse(refusal, 403) if refusal else await proceed(request)
        response.headers.update(_HEADERS)
        return response

    async def page(_: Request) -> Response:
        return HTMLResponse(environment().from_string(_file("review.html")).render(token=token))

    async def style(_: Request) -> Response:
        theme = environment().get_template("theme.css").render()
        return Response(theme + _file("review.css"), media_type="text/css")

    async def script(_: Request) -> Response:
        return Response(_file("draw.js") + _file("act.js"), media_type="text/javascript")

    async def state(_: Request) -> Response:
        return JSONResponse(content.rows_on(desk) | content.progress(desk))

    async def mark(request: Request) -> Response:
        row, tags, note, corrected = await _mark_in(request, desk)
        desk.book.write({row: checked_mark(desk.book.dataset, row, tags, note, corrected)})
        return JSONResponse(content.progress(desk))

    async def undo(_: Request) -> Response:
        undone = desk.book.undo()
        return JSONResponse({"undone": undone, **content.progress(desk)})

    def media(request: Request) -> Response:
        column = request.query_params.get("column", "")
        found = content.media(desk, request.path_params["row"], column)
        return Response(found[0], media_type=found[1]) if found else Response(status_code=404)

    routes = [
        Route("/", page),
        Route("/review.css", style),
        Route("/review.js", script),
        Route("/state", state),
        Route("/media/{row:int}", media),
        Route("/mark", mark, methods=["POST"]),
        Route("/undo", undo, methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[
            Middleware(BaseHTTPMiddleware, dispatch=guard),
            Middleware(RequestBodyLimitMiddleware, _MOST_BYTES),
        ],
        exception_handlers={InputError: lambda _, error: PlainTextResponse(str(error), 400)},
    )


def _refusal(request: Request, port: int, token: str) -> str | None:
    """Host stops a site that points its name at this machine, and Origin one that posts here."""
    host = request.headers.get("host")
    if host not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        return f"This page answers only at 127.0.0.1:{port}. A tunnel must use the same port."
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return "Another site may not use this page."
    if not compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        return "Open the whole address that `orthogon review` showed, with its token."
    return None


async def _mark_in(request: Request, desk: Desk) -> tuple[int, list[str], str, str | None]:
    try:
        sent = await request.json()
    except ValueError, RecursionError:
        sent = None
    match sent:
        case {"row": int(row), "tags": list(tags), "note": str(note), "corrected": str() | None}:
            if type(row) is int and row in desk.rows and all(isinstance(t, str) for t in tags):
                return row, [*map(_whole, tags)], _whole(note), _whole(sent["corrected"] or "")
    raise InputError("A mark needs a row of this review, tags, a note and a corrected label.")


def _whole(text: str) -> str:
    """JavaScript text may hold half a character, which could be stored but never sent back."""
    return text.encode(errors="replace").decode()


def _file(name: str) -> str:
    return files("orthogon.report.review").joinpath(name).read_text("utf-8")
