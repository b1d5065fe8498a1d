import socket

import pytest

import berkson
from berkson_client import Client, ServiceError
from berkson_client import client as client_module
from berkson_client.channel import read_replicas


def test_addresses():
    assert read_replicas("localhost:1, [::1]:2,Node") == [("localhost", 1), ("::1", 2), ("node", 50051)]


@pytest.mark.parametrize(
    "address", ["", "a:1,", "http://a:1", "a:b", "a:99999", ":1", "unix:/x", "me@a:1", []]
)
def test_a_bad_address_is_refused(address):
    with pytest.raises(berkson.InputError, match="HOST:PORT"):
        read_replicas(address)


def test_a_token_never_leaves_the_machine_in_the_clear(monkeypatch):
    monkeypatch.setattr(client_module, "open_channel", lambda *_, **__: pytest.fail("it connected"))
    monkeypatch.delenv("BERKSON_PLAINTEXT_TOKEN", raising=False)
    with pytest.raises(berkson.InputError, match="use TLS"):
        Client("127.0.0.1:1,service.invalid:1", token="secret")


@pytest.mark.parametrize("token", ["", "two words", "new\nline", "é"])
def test_a_token_cannot_break_its_header(token):
    with pytest.raises(berkson.InputError, match="one word"):
        Client(token=token)


def test_a_bad_authority_file_is_named(tmp_path):
    (tmp_path / "junk").write_text("junk")
    for name, cause in (("junk", "not a PEM"), ("missing", "cannot read")):
        with pytest.raises(berkson.InputError, match=cause):
            Client(ca_file=tmp_path / name)


def test_no_server_is_a_clear_error():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with (
            Client(f"127.0.0.1:{closed.getsockname()[1]}") as client,
            pytest.raises(ServiceError, match="cannot reach"),
        ):
            client.ask("X -> Y -> S", "P(Y | X)", selection=["S"])
