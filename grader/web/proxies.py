"""Finds a request's own address and scheme, behind the proxies that the operator trusts."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from grader.settings import Network


class BehindProxies:
    """Werkzeug's ProxyFix counts hops, so it also believes whoever gets past the proxy."""

    def __init__(self, inner: WSGIApplication, trusted: tuple[Network, ...]) -> None:
        self._inner = inner
        self._trusted = trusted
        self._is_proxy = lru_cache(maxsize=1024)(self._is_trusted)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if self._trusted and self._is_proxy(environ.get("REMOTE_ADDR", "")):
            self._believe(environ)
        else:
            environ.pop("HTTP_X_REQUEST_ID", None)
        return self._inner(environ, start_response)

    def _believe(self, environ: WSGIEnvironment) -> None:
        # Each proxy appends its peer. What stands before the first stranger is the stranger's word.
        for hop in map(str.strip, reversed(environ.get("HTTP_X_FORWARDED_FOR", "").split(","))):
            if _parsed(hop) is None:
                break
            environ["REMOTE_ADDR"] = hop
            if not self._is_proxy(hop):
                break
        scheme = environ.get("HTTP_X_FORWARDED_PROTO", "").rpartition(",")[2].strip().lower()
        if scheme in ("http", "https"):
            environ["wsgi.url_scheme"] = scheme

    def _is_trusted(self, text: str) -> bool:
        address = _parsed(text)
        return address is not None and any(address in network for network in self._trusted)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
