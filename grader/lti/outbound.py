"""The one door through which requests leave for an LMS."""

import socket
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from time import monotonic
from urllib.parse import urlsplit

import requests

from grader.errors import Message
from grader.lti import wire
from grader.lti.failures import Refused, TryLater, unreadable_reply
from grader.lti.guard import OutboundPolicy, check_addresses, check_url
from grader.lti.replies import Reply
from grader.lti.urls import DEFAULT_PORTS

Resolver = Callable[[str], Sequence[str]]  # a host's IP addresses; raises OSError

_HEADERS = {"User-Agent": "stepwise-grader", "Accept": "application/json"}  # Canvas wants an agent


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
            wire.connect(addresses, parts.port or DEFAULT_PORTS[parts.scheme], deadline) as opened,
            wire.cut_off(opened, deadline),
            closing(wire.SocketAdapter(opened)) as adapter,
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
