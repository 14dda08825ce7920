"""The calls of checkouts that point here: their commands, their hooks and `trueup mcp`."""

from collections.abc import Awaitable, Callable

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from ..errors import BadInput, StoreUnavailable, TrueupError
from ..kernel.reply import Refused
from ..kernel.tokens import BadToken
from ..project import wire
from ..project.lineage import Only
from ..project.served import ServedProject
from .gate import calling
from .projects import Projects

Ask = (
    wire.Hello
    | wire.Brief
    | wire.Recall
    | wire.Remember
    | wire.Delegate
    | wire.Contradiction
    | wire.Closeout
    | wire.Why
    | wire.Impact
    | wire.Log
    | wire.Refusals
    | wire.Diff
)

_decoder: msgspec.json.Decoder[Ask] = msgspec.json.Decoder(Ask)
_STATUS = {BadToken.code: 401, BadInput.code: 400, StoreUnavailable.code: 503}


def endpoint(projects: Projects) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        try:
            ask = _parsed(await request.body())
            with calling(request, type(ask).__name__.lower()) as holder:
                result = await projects.run(holder, lambda project: _result(project, ask))
            status, answer = 200, wire.Answer(ok=True, result=result)
        except Refused as refused:
            status, answer = 409, wire.Answer(ok=False, code=refused.code, refusal=refused.reply)
        except TrueupError as error:
            status = _STATUS.get(error.code, 500)
            answer = wire.Answer(ok=False, code=error.code, message=str(error))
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


def _result(project: ServedProject, ask: Ask) -> object:
    match ask:
        case wire.Hello():
            return project.workspace.agent
        case wire.Brief(task, at, context):
            return project.brief(task, at=at, context=context)
        case wire.Recall():
            return project.recall(**msgspec.structs.asdict(ask))
        case wire.Remember(writes, context):
            return project.remember_all(writes, context=context)
        case wire.Delegate(task, scopes, context):
            return project.delegate(task, scopes, context=context)
        case wire.Contradiction():
            return project.contradiction(**msgspec.structs.asdict(ask))
        case wire.Closeout(account, missing, context):
            return project.close_out(account, missing, context)
        case wire.Why():
            return project.lineage.why(**msgspec.structs.asdict(ask))
        case wire.Impact(ref, limit):
            return project.lineage.impact(ref, limit=limit)
        case wire.Log(only, limit):
            return project.lineage.log(_only(only), limit=limit)
        case wire.Refusals(only, limit):
            return project.lineage.refusals(_only(only), limit=limit)
        case wire.Diff(start, end, only, limit):
            return project.lineage.diff(start, end, _only(only), limit=limit)


def _only(filters: wire.Filters) -> Only:
    return Only(**{str(name): value for name, value in filters.items()})
