"""Who may call: bearer tokens, TLS, and the checks that keep other sites' pages out."""

from __future__ import annotations

import hmac
import ssl
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from berkson import formats
from berkson.errors import InputError
from berkson_api.mapping.errors import AccessError
from berkson_api.wire import bearer, ip_address
from berkson_service.settings import Settings

HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
        "connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class Tokens:
    """Any one of them will do, so that a token can be replaced with no pause."""

    def __init__(self, settings: Settings) -> None:
        tokens = [] if settings.token is None else [settings.token]
        if settings.token_file is not None:
            lines = formats.decode(read_file(settings.token_file)).splitlines()
            if not (listed := [line for line in lines if line.strip()]):
                raise InputError(f"{settings.token_file} holds no token", "BAD_SETTING")
            tokens += listed
        self._accepted = [bearer(token).encode() for token in tokens]

    def check(self, authorization: str) -> None:
        if self._accepted:
            scheme, _, token = authorization.partition(" ")
            offered = f"{scheme.title()} {token.strip()}".encode(errors="replace")
            if not sum(hmac.compare_digest(offered, accepted) for accepted in self._accepted):
                message = "the token is wrong" if authorization else "this service needs a bearer token"
                raise AccessError(message)


def check_site(headers: Mapping[str, str], settings: Settings) -> None:
    """Refuse a request that another site's page made, directly or by pointing its own DNS name here."""
    host = headers.get("host", "").lower()
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    if not ip_address(name) and name not in ("localhost", settings.host.lower(), *settings.allowed_hosts):
        raise AccessError("this host name is not in the service's --allowed-hosts", "FOREIGN_HOST")
    # Either scheme, because a proxy in front may end TLS.
    if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
        raise AccessError("pages from other sites may not call this service", "FOREIGN_ORIGIN")


def key_and_certificate(settings: Settings) -> tuple[bytes, bytes] | None:
    """Tried here, because gRPC reports a bad pair as a port that it cannot bind."""
    if settings.tls_cert is None or settings.tls_key is None:
        return None
    pair = read_file(settings.tls_key), read_file(settings.tls_cert)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key, "")
    except ssl.SSLError:
        message = "--tls-cert and --tls-key are not a PEM certificate and its own unencrypted key"
        raise InputError(message, "BAD_SETTING") from None
    return pair


def read_file(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path!r}: {error.strerror}", "BAD_SETTING") from None
