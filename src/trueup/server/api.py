"""The calls of checkouts that point here: their commands, their hooks and `trueup mcp`."""

from collections.abc import Awaitable, Callable
from functools import reduce
from operator import or_

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from ..errors import BadInput, StoreUnavailable, TrueupError
from ..kernel.reply import Refused
from ..kernel.tokens import BadToken
from ..project.wire import Answer, Ask
from .gate import calling
from .projects import Projects

_decoder: msgspec.json.Decoder[Ask] = msgspec.json.Decoder(reduce(or_, Ask.__subclasses__()))
_STATUS = {BadToken.code: 401, BadInput.code: 400, StoreUnavailable.code: 503}


def endpoint(projects: Projects) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        try:
            ask = _parsed(await request.body())
            with calling(request, type(ask).__name__.lower()) as holder:
                status, answer = 200, Answer(ok=True, result=await projects.run(holder, ask.of))
        except Refused as refused:
            status, answer = 409, Answer(ok=False, code=refused.code, refusal=refused.reply)
        except TrueupError as error:
            status = _STATUS.get(error.code, 500)
            answer = Answer(ok=False, code=error.code, message=str(error))
        return Response(msgspec.json.encode(answer), status, media_type="application/json")

    return respond


def _parsed(body: bytes) -> Ask:
    try:
        return _decoder.decode(body)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(
            f"The server cannot read this call: {str(error)[:200]}. Use the same version of trueup"
            " as it does."
        ) from None
