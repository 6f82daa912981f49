"""Sends every request that goes to an LMS, and interprets the reply.

A request may only go to an address of that LMS. The host is looked up once, its addresses are
checked, and the request is sent over a socket to one of them. So DNS cannot redirect it to a
private network. The whole exchange has one time limit and one size limit.
"""

import re
import socket
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from threading import Timer
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from grader.errors import Message
from grader.lti.errors import Refused, TryLater, course_ended, unreadable_reply
from grader.lti.protocol import DEFAULT_PORTS, number, origin_of, parse_json, text

_NAT64 = ip_network("64:ff9b::/96")

_LONGEST_WAIT_SECONDS = 24 * 3600
# requests' own parser cuts an address at a semicolon, and these addresses are opaque.
_NEXT_LINK = re.compile(r'<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"[^"]*?|)\bnext\b', re.IGNORECASE)

Resolver = Callable[[str], Sequence[str]]  # a host's IP addresses; raises OSError

_HEADERS = {"User-Agent": "stepwise-grader", "Accept": "application/json"}  # Canvas wants an agent


@dataclass(frozen=True)
class OutboundPolicy:
    allow_private: bool = False
    allow_http: bool = False
    ca_file: str | None = None  # trusted in place of the public certificate authorities
    max_seconds: float = 20  # for one whole request, from name look-up to last byte
    max_bytes: int = 16 * 2**20


def check_url(url: str, origins: Collection[str], policy: OutboundPolicy) -> None:
    origin = origin_of(url)
    if origin is None or origin not in origins:
        message = Message(
            "“{address}” is not an address of this LMS. "
            "Ask the grader's administrator to check its registration.",
            address=origin or (text(url) or "")[:100],
        )
        raise Refused("foreign_address", message)
    if fault := scheme_fault(origin, policy.allow_http):
        raise Refused("plain_http", fault)


def scheme_fault(origin: str, allow_http: bool) -> Message | None:
    if allow_http or origin.startswith("https:"):
        return None
    return Message(
        "{address} does not use HTTPS. "
        "The grader's operator can allow that with GRADER_LMS_ALLOW_HTTP=1.",
        address=origin,
    )


def check_addresses(host: str, addresses: Sequence[str], policy: OutboundPolicy) -> None:
    """Refuse the host if any one of its addresses is not allowed."""
    for address in map(_destination, addresses):
        if _is_never_an_lms(address):
            message = Message("{host} leads to an address that no LMS can have.", host=host)
            raise Refused("reserved_address", message)
        if not _is_public(address) and not policy.allow_private:
            message = Message(
                "{host} is on a private network. "
                "The grader's operator can allow that with GRADER_LMS_ALLOW_PRIVATE=1.",
                host=host,
            )
            raise Refused("private_address", message)


def _destination(written: str) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    address = ip_address(written)
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_never_an_lms(address: IPv4Address | IPv6Address) -> bool:
    reserved = address.is_reserved and not address.is_loopback
    return reserved or address.is_link_local or address.is_multicast or address.is_unspecified


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    return address.is_global and not (isinstance(address, IPv6Address) and address.is_site_local)


@dataclass(frozen=True)
class Reply:
    """A platform's HTTP reply, and what its status means for us."""

    status: int
    headers: Mapping[str, str]  # case-insensitive
    body: bytes

    @property
    def is_throttled(self) -> bool:
        """Canvas throttles with a 403, which only its text or its quota tells from a refusal."""
        quota = number(self.headers.get("X-Rate-Limit-Remaining"))
        spent = b"rate limit" in self.body.lower() or (quota is not None and quota <= 0)
        told_to_wait = "Retry-After" in self.headers
        return self.status == 429 or (self.status == 403 and (spent or told_to_wait))

    @property
    def is_page(self) -> bool:
        return self.body.lstrip().startswith(b"<")

    @property
    def is_empty_list(self) -> bool:
        """All that Moodle says when it refuses a score."""
        return self.body.strip() == b"[]"

    @property
    def next_link(self) -> str | None:
        found = _NEXT_LINK.search(self.headers.get("Link", ""))
        return found[1] if found else None

    @property
    def detail(self) -> str:
        """The status and the platform's own words, to show beside ours."""
        is_mute = self.is_page or self.is_empty_list
        words = None if is_mute else text(self.body[:200].decode(errors="replace"))
        return f"HTTP {self.status}: {words}" if words else f"HTTP {self.status}"

    def check(self, now: datetime) -> None:
        """Raise TryLater or Refused unless the call succeeded."""
        if 200 <= self.status < 300:
            return
        if self.is_throttled:
            message = Message("The LMS asked us to slow down.")
            raise TryLater("throttled", message, self._retry_after(now))
        if 300 <= self.status < 400:  # often to a maintenance page
            message = Message("The LMS pointed to another address, which is never followed.")
            raise TryLater("redirected", message, self._retry_after(now))
        if self.status >= 500 or self.status in (408, 409, 423, 425):
            message = Message("The LMS is not available ({detail}).", detail=self.detail)
            raise TryLater("unavailable", message, self._retry_after(now))
        raise self._refusal()

    def json(self, now: datetime) -> object:
        self.check(now)
        if (value := parse_json(self.body)) is None:
            raise unreadable_reply()
        return value

    @property
    def says_concluded(self) -> bool:
        return self.status == 422 and b"course has concluded" in self.body

    def _refusal(self) -> Refused:
        if self.says_concluded:
            return course_ended()
        if self.status in (401, 403):
            message = Message(
                "The LMS denied access ({detail}). "
                "Ask its administrator to check what the grader is allowed to do.",
                detail=self.detail,
            )
            return Refused("forbidden", message)
        if self.status in (404, 410):
            message = Message(
                "The LMS has nothing at this address ({detail}). "
                "If the activity still exists there, open it once.",
                detail=self.detail,
            )
            return Refused("not_found", message)
        message = Message("The LMS refused the request ({detail}).", detail=self.detail)
        return Refused("rejected", message)

    def _retry_after(self, now: datetime) -> float | None:
        header = self.headers.get("Retry-After", "")
        seconds = number(header)
        if seconds is None:
            try:
                moment = parsedate_to_datetime(header)
            except (ValueError, OverflowError):
                return None
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
        return min(max(seconds, 0), _LONGEST_WAIT_SECONDS)


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class Outbound:
    def __init__(self, policy: OutboundPolicy, resolver: Resolver) -> None:
        self.policy = policy
        self._resolver = resolver

    def send(
        self,
        url: str,
        origins: Collection[str],
        headers: Mapping[str, str] | None = None,
        *,
        json: object = None,
        form: Mapping[str, str] | None = None,
    ) -> Reply:
        """POST the body, or GET if there is none. A redirect is returned, not followed."""
        check_url(url, origins, self.policy)
        method = "GET" if json is None and form is None else "POST"
        request = requests.Request(method, url, {**_HEADERS, **(headers or {})}, None, form)
        request.json = json
        host = urlsplit(url).hostname
        try:
            return self._exchange(request.prepare(), url)
        except (TimeoutError, requests.Timeout) as error:
            message = Message("{host} did not answer in time.", host=host)
            raise TryLater("timeout", message) from error
        except requests.exceptions.SSLError as error:
            message = Message(
                "No secure connection to {host} could be made. Its certificate may be at fault.",
                host=host,
            )
            raise TryLater("tls", message) from error
        except OSError as error:  # all of requests' own errors too
            message = Message("{host} could not be reached.", host=host)
            raise TryLater("unreachable", message) from error
        except ValueError as error:  # a header that HTTP cannot carry
            raise unreadable_reply() from error

    def _exchange(self, request: requests.PreparedRequest, url: str) -> Reply:
        deadline = monotonic() + self.policy.max_seconds
        parts = urlsplit(url)
        addresses = self._checked_addresses(parts.hostname or "")
        with (
            _connect(addresses, parts.port or DEFAULT_PORTS[parts.scheme], deadline) as opened,
            _cut_off(opened, deadline),
            closing(_SocketAdapter(opened)) as adapter,
        ):
            trust, seconds = self.policy.ca_file or True, self.policy.max_seconds
            opened.settimeout(seconds)
            with adapter.send(request, stream=True, timeout=seconds, verify=trust) as response:
                return Reply(response.status_code, response.headers, self._body(response))

    def _checked_addresses(self, host: str) -> Sequence[str]:
        looker = ThreadPoolExecutor(1)  # a look-up has no time-out of its own
        try:
            addresses = looker.submit(self._resolver, host).result(self.policy.max_seconds)
        finally:
            looker.shutdown(wait=False)
        check_addresses(host, addresses, self.policy)
        return addresses

    def _body(self, response: requests.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_content(2**16):  # counted after decompression
            body += chunk
            if len(body) > self.policy.max_bytes:
                raise Refused("too_large", Message("The LMS sent a reply that is too large."))
        return bytes(body)


class _Connection(HTTPConnection):
    def __init__(self, *args: Any, opened: socket.socket, **options: Any) -> None:
        super().__init__(*args, **options)
        self._opened = opened

    def _new_conn(self) -> socket.socket:  # private: docs/architecture.md says why
        return self._opened


class _TlsConnection(_Connection, HTTPSConnection):
    """The certificate is still checked against the name in the URL."""


class _SocketAdapter(HTTPAdapter):
    """Used without a Session, it knows no proxy variables, .netrc, cookies or redirects."""

    def __init__(self, opened: socket.socket) -> None:
        super().__init__()
        self._opened = opened

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        pool.ConnectionCls = _TlsConnection if pool.scheme == "https" else _Connection
        pool.conn_kw["opened"] = self._opened
        return pool


def _connect(addresses: Sequence[str], port: int, deadline: float) -> socket.socket:
    """Connect to the first address that answers. Each gets its share of the time left."""
    failure = OSError("no address")
    for tried, address in enumerate(addresses):
        try:
            return _open(address, port, _seconds_until(deadline) / (len(addresses) - tried))
        except OSError as error:
            failure = error
    raise failure


@contextmanager
def _cut_off(opened: socket.socket, deadline: float) -> Iterator[None]:
    """Shut the socket at the deadline. Its own time-out would start again with each byte."""
    with opened.dup() as handle:  # TLS takes the original over
        timer = Timer(_seconds_until(deadline), _shut_down, [handle])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            _seconds_until(deadline)  # a reply that was cut short can look whole


def _seconds_until(deadline: float) -> float:
    if (left := deadline - monotonic()) <= 0:
        raise TimeoutError
    return left


def _open(address: str, port: int, seconds: float) -> socket.socket:
    opened = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        opened.settimeout(seconds)
        opened.connect((address, port))
    except OSError:
        opened.close()
        raise
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return opened


def _shut_down(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)
