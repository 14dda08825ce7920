"""What every request passes before it reaches a page: Host, token, Origin and CSRF checks."""

import hmac
from collections.abc import Callable, Collection
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, unquote

from starlette.datastructures import ImmutableMultiDict
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ..project import Project

Authenticate = Callable[[str], Project | None]
Form = ImmutableMultiDict[str, str]

# Browsers send a cookie to every port of a host. Under a path of its own, the token does not go
# along with each request to a development server on the same machine.
BASE = "/console"
MAX_FORM_BYTES = 256 * 1024
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
WRONG_HOST = "The console does not answer to this name. Use the link that trueup serve printed."
_MAX_TOKEN = 1024


@dataclass(frozen=True)
class Gate:
    authenticate: Authenticate
    hosts: Collection[str]

    def answers_to(self, request: Request) -> bool:
        """A host that is listed without a port is allowed on any."""
        name, port = _name_and_port(request)
        return name in self.hosts or f"{name}:{port}" in self.hosts

    def admit(self, token: str) -> Project | None:
        return self.authenticate(token) if 0 < len(token) <= _MAX_TOKEN else None


async def read_form(request: Request) -> Form:
    """The fields of a form that one of the console's own pages sent."""
    origin = request.headers.get("origin", "").lower().partition("://")[2]
    if origin != _host(request):
        raise HTTPException(403, "This form came from another site, so nothing was done.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise HTTPException(413, "This form is too large. Go back and shorten the text.")
    return Form(parse_qsl(body.decode(errors="replace")))


def csrf_for(token: str) -> str:
    """Derived from the token, so that every copy of the server agrees on it."""
    return hmac.digest(token.encode(), b"console form", "sha256").hex()


def check_csrf(form: Form, token: str) -> None:
    if not hmac.compare_digest(form.get("csrf", "").encode(), csrf_for(token).encode()):
        raise HTTPException(403, "This form is from an earlier sign-in. Reload the page.")


def token_in(request: Request) -> str:
    return unquote(request.cookies.get(_cookie(request), ""))


def keep_token(request: Request, response: Response, token: str) -> None:
    secure = request.url.scheme == "https" or (
        request.headers.get("x-forwarded-proto", "").startswith("https")
    )
    response.set_cookie(_cookie(request), quote(token), path=BASE, secure=secure, httponly=True)


def forget_token(request: Request, response: Response) -> None:
    response.delete_cookie(_cookie(request), path=BASE)


def own_page(target: str) -> str:
    """The target if it is a page of the console, else the first page."""
    return target if target.startswith(f"{BASE}/") and target.isprintable() else f"{BASE}/"


def _host(request: Request) -> str:
    return request.headers.get("host", "").lower()


def _name_and_port(request: Request) -> tuple[str, str]:
    name, _, port = _host(request).rpartition(":")
    return (name, port) if port.isdecimal() else (_host(request), "")


def _cookie(request: Request) -> str:
    """One for each port, so that two projects can be open side by side."""
    return f"trueup{_name_and_port(request)[1]}"
