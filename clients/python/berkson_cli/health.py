"""The container's health check: exit 0 if the service on this machine's BERKSON_HTTP_PORT is serving."""

import http.client
import os
import ssl


def is_serving(port: int) -> bool:
    # Its flags may or may not have asked for TLS. Nothing is sent, and no certificate names loopback.
    unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
    for connection in (
        http.client.HTTPConnection("127.0.0.1", port, timeout=2),
        http.client.HTTPSConnection("127.0.0.1", port, timeout=2, context=unverified),
    ):
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            continue
        finally:
            connection.close()
    return False


if __name__ == "__main__":
    raise SystemExit(not is_serving(int(os.environ["BERKSON_HTTP_PORT"])))
