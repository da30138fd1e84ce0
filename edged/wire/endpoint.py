"""Listening on an endpoint that is written as ZeroMQ writes them."""

import socket
from pathlib import Path

import zmq

from edged.wire.messages import WireError


def listen(endpoint: str) -> socket.socket:
    """A socket that does not block."""
    scheme, _, place = endpoint.partition("://")
    try:
        listener = _listen_ipc(place) if scheme == "ipc" else _listen_tcp(place)
    except (OSError, OverflowError, zmq.ZMQError) as error:
        raise WireError(
            f"cannot listen on {endpoint}: {getattr(error, 'strerror', None) or error}",
            "Stop the program that holds it, or change `endpoint` in edged.toml",
        ) from None
    listener.setblocking(False)
    return listener


def _listen_ipc(place: str) -> socket.socket:
    if place.startswith("@"):
        place = f"\0{place[1:]}"
    elif Path(place).is_socket():  # left by the last run
        Path(place).unlink()
    return socket.create_server(place, family=socket.AF_UNIX, backlog=socket.SOMAXCONN)


def _listen_tcp(place: str) -> socket.socket:
    host, _, port = place.rpartition(":")
    address = _address_of(host)
    return socket.create_server(
        (address, int(port)),
        family=socket.AF_INET6 if ":" in address else socket.AF_INET,
        dualstack_ipv6=":" in address,
        backlog=socket.SOMAXCONN,
    )


def _address_of(host: str) -> str:
    """ZeroMQ also takes `*` and the name of an interface, so it is asked."""
    with zmq.Context() as context, context.socket(zmq.PAIR) as probe:
        probe.ipv6 = "[" in host
        probe.bind(f"tcp://{host}:*")
        return (
            probe.getsockopt_string(zmq.LAST_ENDPOINT).removeprefix("tcp://").rpartition(":")[0].strip("[]")
        )
