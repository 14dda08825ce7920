"""From a request to a response: signing in, the gate's checks, and failures as pages."""

from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

from ..errors import BadInput, TrueupError
from ..kernel.reply import Refused
from . import gate
from .gate import Form, Gate
from .rendering import ASSETS, render, url, with_fields
from .visit import Visit

Endpoint = Callable[[Request], Awaitable[Response]]


class Site:
    def __init__(self, entrance: Gate) -> None:
        self._gate = entrance

    def guarded(self, endpoint: Endpoint) -> Endpoint:
        """With the Host check before it, and the security headers on whatever it answers."""

        async def respond(request: Request) -> Response:
            response: Response = PlainTextResponse(gate.WRONG_HOST, 421)
            if self._gate.answers_to(request):
                try:
                    response = await endpoint(request)
                except HTTPException as error:
                    response = _problem(error.status_code, error.detail)
                except TrueupError:
                    # Whoever is asking has not been let in, and the cause may name a database.
                    response = _problem(503, "Memory cannot be opened. Run trueup verify.")
            response.headers.update(gate.HEADERS)
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return respond

    def serving(self, handle: Callable[[Visit], Response]) -> Endpoint:
        """A page or an action, for whoever has a person's token."""

        async def respond(request: Request) -> Response:
            if "token" in request.query_params:
                return await self.enter(request)
            token, posted = gate.token_in(request), request.method == "POST"
            here = with_fields(f"{request.url.path}?{request.url.query}", done=None)
            if not (project := await run_in_threadpool(self._gate.admit, token)):
                return _sign_in_page(url() if posted else here, rejected=False)
            fields = Form(request.query_params.multi_items())
            if posted:
                fields = await gate.read_form(request)
                gate.check_csrf(fields, token)
            visit = Visit(project, fields, here, gate.csrf_for(token))
            return await run_in_threadpool(_handled, handle, visit)

        return self.guarded(respond)

    async def enter(self, request: Request) -> Response:
        if "token" not in request.query_params:
            return RedirectResponse(url(), 303)
        return await self._let_in(request, request.query_params["token"], url())

    async def sign_in(self, request: Request) -> Response:
        form = await gate.read_form(request)
        target = gate.own_page(form.get("back", ""))
        return await self._let_in(request, form.get("token", ""), target)

    async def sign_out(self, request: Request) -> Response:
        gate.check_csrf(await gate.read_form(request), gate.token_in(request))
        response = RedirectResponse(url(), 303)
        gate.forget_token(request, response)
        return response

    async def asset(self, request: Request) -> Response:
        if not (asset := ASSETS.get(request.path_params["name"])):
            raise HTTPException(404, "There is no such file.")
        # Its address carries a digest of its content.
        cached = {"Cache-Control": "max-age=31536000, immutable"}
        return Response(asset.content, headers=cached, media_type=asset.media_type)

    async def _let_in(self, request: Request, token: str, target: str) -> Response:
        if not await run_in_threadpool(self._gate.admit, token := token.strip()):
            return _sign_in_page(target, rejected=True)
        response = RedirectResponse(target, 303)
        gate.keep_token(request, response, token)
        return response


def _handled(handle: Callable[[Visit], Response], visit: Visit) -> Response:
    try:
        return handle(visit)
    except Refused as refusal:
        return _problem(409, refusal.reply.message or refusal.code, visit)
    except TrueupError as error:
        return _problem(400 if isinstance(error, BadInput) else 503, str(error), visit)
    except HTTPException as error:
        return _problem(error.status_code, error.detail, visit)


def _problem(status: int, message: str, visit: Visit | None = None) -> Response:
    page = render("problem", visit=visit, waiting=0, status=status, message=message)
    return HTMLResponse(page, status)


def _sign_in_page(back: str, *, rejected: bool) -> Response:
    return HTMLResponse(render("sign_in", visit=None, back=back, rejected=rejected), 401)
