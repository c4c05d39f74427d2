"""Secure UDP: keys, tokens and sockets. On loopback it needs no set-up."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from .. import _core
from .._engine.client import Client
from .._engine.server import Server
from .._errors import InvalidValueError, NotAllowedError
from .._generated import SecureDrops
from .sim import LinkLike, profile_of


def generate_key() -> str:
    """A new key, as 64 hexadecimal digits. Keep it to your servers and your backend."""
    return secrets.token_hex(32)


def create_token(
    *,
    key: str,
    servers: Sequence[str],
    client_id: int | None = None,
    valid_seconds: int | None = None,
    timeout_seconds: int | None = None,
    user_data: bytes | str = b"",
    protocol_id: int | None = None,
) -> bytes:
    """Lets one player join one of `servers`, such as "203.0.113.5:7777", once. Send it over HTTPS.

    It can be used for `valid_seconds` (30), and either side gives up after `timeout_seconds` (10) of silence.
    `user_data` is up to 256 bytes for the server, which the player can neither read nor change.
    """
    who = secrets.randbits(64) if client_id is None else client_id
    data = user_data.encode() if isinstance(user_data, str) else user_data
    return _core.create_token(
        key, servers, who, (valid_seconds, timeout_seconds), data, protocol_id
    )


@dataclass(frozen=True)
class Identity:
    """Where a player is, and on a secure socket what their token said."""

    address: str
    client_id: int | None
    #: 256 bytes: what the backend wrote, padded with zeros.
    user_data: bytes | None


class Listener:
    """A server's socket. It closes with the server."""

    def __init__(self, server: Server, port: int) -> None:
        self._core, self.port = server._core, port
        #: The bytes that the system grants for packets that wait to be read. It is asked for 4 MiB.
        self.receive_buffer: int = self._core.receive_buffer()

    def __repr__(self) -> str:
        return f"<Listener on port {self.port}>"

    def identity(self, player: int) -> Identity | None:
        """Who is in that seat."""
        found = self._core.identity(player)
        return Identity(*found) if found else None

    def drops(self) -> SecureDrops:
        """Packets that the secure layer dropped."""
        return SecureDrops(**self._core.secure_drops())


def listen_udp(
    server: Server,
    *,
    port: int = 0,
    host: str = "127.0.0.1",
    key: str | None = None,
    addresses: Sequence[str] = (),
    protocol_id: int | None = None,
    insecure: bool = False,
) -> Listener:
    """Gives a server its socket. Port 0 takes any free port.

    Beyond loopback it needs a `key`, or `insecure`. `addresses` are what tokens call this server,
    if that is not `host` and `port`.
    """
    server._engine.require_idle("listen_udp")
    if server._connections or server._core.fileno() is not None:
        raise NotAllowedError(
            "listen_udp is not allowed on a server that has a socket or connections"
        )
    if insecure and key is not None:
        raise InvalidValueError("listen_udp takes a key or insecure, not both")
    return Listener(
        server, server._core.listen((host, port), key, addresses, protocol_id, insecure)
    )


def connect_udp(
    client: Client,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    token: bytes | None = None,
    key: str | None = None,
    insecure: bool = False,
    link: LinkLike = "perfect",
) -> None:
    """Gives a client its socket. It joins with its next updates, which raise `RefusedError` if it cannot.

    Beyond loopback it needs a `token`, which names the server; or the server's `key`, for bots and tools;
    or `insecure`. `link` puts a simulated link in front of the real one.
    """
    client._engine.require_idle("connect_udp")
    if (token is not None) + (key is not None) + insecure > 1:
        raise InvalidValueError("connect_udp takes one of token, key and insecure")
    if token is None and not port:
        raise InvalidValueError("connect_udp needs a port or a token")
    client._core.connect((host, port or 0), token, key, insecure, profile_of(link))
