"""Decides where an outbound request may go. Nothing here opens a socket."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from grader.errors import Message
from grader.lti.failures import Refused
from grader.lti.fields import text
from grader.lti.urls import origin_of

_NAT64 = ip_network("64:ff9b::/96")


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
    """One bad address among those of a name refuses them all."""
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
