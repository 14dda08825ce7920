"""Calling a server. No redirect is followed, so the token goes to the one URL and no other."""

import ipaddress
import re
import threading
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from selectors import EVENT_READ, DefaultSelector
from socket import socket
from ssl import SSLCertVerificationError
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec

from ..errors import BadInput, StoreUnavailable, TrueupError
from ..kernel.reply import Refused
from ..kernel.tokens import PREFIX, BadToken
from .link import Link
from .wire import MAX_REQUEST_BYTES, REPEAT, Answer, Ask, TooLarge

T = TypeVar("T")

WAIT_SECONDS = 30
_JSON = "application/json"
_FROM_A_PROXY = (502, 503, 504)
_AGAIN = "Check the server, and try again."
_ERRORS = {error.code: error for error in (BadInput, BadToken, StoreUnavailable)}


class Unreachable(StoreUnavailable):
    code = "server-unreachable"


def parse_url(url: str) -> str:
    """It is repeated in no message, since a token or a database's URL may have been pasted."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.port != 0 and not ("@" in parts.netloc or parts.query or parts.fragment)
    except ValueError:
        sound = False
    if not (sound and re.fullmatch(r"https?://[!-~]+", url.strip(), re.I) and parts.hostname):
        raise BadInput("That is not a server's URL. Write it like https://memory.example.com.")
    if parts.scheme == "http" and not _is_loopback(parts.hostname):
        raise BadInput("Over http://, the token would cross the network in the open. Use https://.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/mcp')}"


def parse_link(url: str, token: str) -> Link:
    if not re.fullmatch(PREFIX + "[0-9a-f]{48}", token.strip()):
        raise BadInput(
            f"That is not a token. Copy all of trueup grant's line that starts {PREFIX}."
        )
    return Link(url, token.strip())


class Connection:
    """Kept open between calls, and safe to share between threads."""

    def __init__(self, link: Link, wait: float = WAIT_SECONDS) -> None:
        self.url, parts = link.url, urlsplit(link.url)
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._http, self._path = kind(parts.netloc, timeout=wait), f"{parts.path}/api"
        self._headers = {"Authorization": f"Bearer {link.token}", "Content-Type": _JSON}
        self._lock = threading.Lock()

    def call(self, ask: Ask, shape: type[T]) -> T:
        advice = REPEAT if ask.writes_to_log else _AGAIN
        with self._lock:
            status, body = self._post(_encoded(ask), advice)
        try:
            answer = msgspec.json.decode(body, type=Answer)
            if answer.ok:
                return msgspec.convert(answer.result, shape)
        except (msgspec.DecodeError, UnicodeError):
            raise Unreachable(f"{self.url} answered {status}{_meaning(status)}. {advice}") from None
        if answer.refusal:
            raise Refused(answer.refusal)
        error = _ERRORS.get(answer.code, TrueupError)(answer.message)
        error.code = answer.code
        raise error

    def close(self) -> None:
        self._http.close()

    def _post(self, body: bytes, once_sent: str) -> tuple[int, bytes]:
        http, outcome = self._http, f"Nothing was stored. {_AGAIN}"
        try:
            if not http.sock or _has_hung_up(http.sock):
                http.close()
                http.connect()
            outcome = once_sent
            http.request("POST", self._path, body, self._headers)
            response = http.getresponse()
            return response.status, response.read()
        except SSLCertVerificationError as error:
            http.close()
            raise Unreachable(
                f"The certificate of {self.url} is not trusted: {error.verify_message.rstrip('.')}."
                " Nothing was sent. If your team signs its own, set SSL_CERT_FILE to the signer's."
            ) from None
        except (OSError, HTTPException) as error:
            http.close()
            cause = str(getattr(error, "strerror", None) or error).partition(" (_ssl")[0]
            raise Unreachable(f"{self.url} did not answer: {cause}. {outcome}") from None


def call(link: Link, ask: Ask, shape: type[T], wait: float = WAIT_SECONDS) -> T:
    with closing(Connection(link, wait)) as server:
        return server.call(ask, shape)


def _encoded(ask: Ask) -> bytes:
    try:
        body = msgspec.json.encode(ask)
    except UnicodeError:
        raise BadInput("Some of that is not UTF-8 text. Mend it, and try again.") from None
    if len(body) > MAX_REQUEST_BYTES:
        raise TooLarge
    return body


def _meaning(status: int) -> str:
    """Of an answer that is not trueup's."""
    if status in _FROM_A_PROXY:
        return ": its proxy got no answer from trueup"
    if status == 413:
        return ": its proxy takes no request of this size"
    return ", and not as this version of trueup does. Check the URL"


def _has_hung_up(connection: socket) -> bool:
    """Between calls, there is nothing else to read."""
    with DefaultSelector() as selector:
        selector.register(connection, EVENT_READ)
        return bool(selector.select(0))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
