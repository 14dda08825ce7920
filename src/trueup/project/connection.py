"""Calling a server. No redirect is followed, so the token goes to the one URL and no other."""

import ipaddress
import re
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec

from ..errors import BadInput, StoreUnavailable, TrueupError
from ..kernel.reply import Refused
from ..kernel.tokens import PREFIX, BadToken
from .link import Link
from .wire import Answer, Ask

T = TypeVar("T")

WAIT_SECONDS = 30
_ERRORS = {error.code: error for error in (BadInput, BadToken, StoreUnavailable)}


class Unreachable(StoreUnavailable):
    code = "server-unreachable"


def parse_link(url: str, token: str) -> Link:
    """Neither is repeated in a message, since one may have been pasted for the other."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.port != 0 and not (parts.username or parts.query or parts.fragment)
    except ValueError:
        sound = False
    if not (sound and re.fullmatch(r"https?://[!-~]+", url.strip(), re.I) and parts.hostname):
        raise BadInput("That is not a server's URL. Write it like https://memory.example.com.")
    if parts.scheme == "http" and not _is_loopback(parts.hostname):
        raise BadInput("Over http://, the token would cross the network in the open. Use https://.")
    if not re.fullmatch(PREFIX + "[0-9a-f]+", token.strip()):
        raise BadInput(
            f"That is not a token. Copy the line from trueup grant that starts {PREFIX}."
        )
    path = parts.path.rstrip("/").removesuffix("/mcp")
    return Link(f"{parts.scheme}://{parts.netloc}{path}", token.strip())


def call(link: Link, ask: Ask, shape: type[T], wait: float = WAIT_SECONDS) -> T:
    status, body = _post(link, _encoded(ask), wait)
    try:
        answer = msgspec.json.decode(body, type=Answer)
        if answer.ok:
            return msgspec.convert(answer.result, shape)
    except (msgspec.DecodeError, UnicodeError):
        raise Unreachable(
            f"{link.url} answered {status}, and not as this version of trueup does. Check the URL"
            " and the server. A write may be repeated with the same context, and is stored once."
        ) from None
    if answer.refusal:
        raise Refused(answer.refusal)
    error = _ERRORS.get(answer.code, TrueupError)(answer.message)
    error.code = answer.code
    raise error


def _encoded(ask: Ask) -> bytes:
    try:
        return msgspec.json.encode(ask)
    except UnicodeError:
        raise BadInput("Some of that is not UTF-8 text. Mend it, and try again.") from None


def _post(link: Link, body: bytes, wait: float) -> tuple[int, bytes]:
    parts = urlsplit(link.url)
    kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    headers = {"Authorization": f"Bearer {link.token}", "Content-Type": "application/json"}
    outcome = "Nothing was stored. Check the server, and try again."
    try:
        with closing(kind(parts.netloc, timeout=wait)) as connection:
            connection.connect()
            outcome = "A write may be repeated with the same context, and is stored only once."
            connection.request("POST", f"{parts.path}/api", body, headers)
            response = connection.getresponse()
            return response.status, response.read()
    except (OSError, HTTPException) as error:
        cause = getattr(error, "strerror", None) or error
        raise Unreachable(f"{link.url} did not answer: {cause}. {outcome}") from None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
