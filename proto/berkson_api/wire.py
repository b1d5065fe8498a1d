"""What a server and its clients must agree on, besides the schema."""

from __future__ import annotations

import ipaddress

from berkson.errors import InputError

ERROR_TRAILER = "berkson-error-bin"
REASON_TRAILER = "berkson-reason"
REQUEST_ID = "x-request-id"


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Never asks DNS, whose answer may change."""
    address = ip_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def host_and_port(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def bearer(token: str) -> str:
    """The value of the `authorization` header."""
    token = token.strip()
    if not token or not all("!" <= character <= "~" for character in token):
        raise InputError("a token is one word of printable ASCII characters", "BAD_TOKEN")
    return f"Bearer {token}"
