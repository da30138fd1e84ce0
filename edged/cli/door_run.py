"""The commands that drive a door's hardware: `edged door run` and `edged door pair-osdp`."""

import logging
import logging.handlers
import queue
from pathlib import Path
from typing import Annotated

import typer

from edged.host.signals import stop_on_signal


def run(
    file: Annotated[Path, typer.Argument(help="A pairing file, from `edged door pair`.")],
    outputs: Annotated[Path, typer.Option(help="A TOML file with a table for each output in use.")],
    allow_simulated: Annotated[
        bool, typer.Option("--allow-simulated", help="Open on grants from simulated devices too.")
    ] = False,
) -> None:
    """Drive a door: a relay, contact, lights and buzzer, an OSDP panel, an MQTT broker."""
    from edged.door import runner
    from edged.door.outputs import load
    from edged.wire.pairing import Pairing

    stop = stop_on_signal()
    # Through a queue, so that a stalled terminal or journal holds up neither the lock nor the lease.
    lines: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    logging.basicConfig(level="INFO", format="%(message)s", handlers=[logging.handlers.QueueHandler(lines)])
    printer = logging.handlers.QueueListener(lines, logging.StreamHandler())
    printer.start()
    try:
        runner.run(Pairing.load(file), load(outputs), stop, allow_simulated=allow_simulated)
    finally:
        printer.stop()


def pair_osdp(
    outputs: Annotated[Path, typer.Option(help="The door's outputs file, with an [osdp] table.")],
    timeout: Annotated[float, typer.Option(min=1, max=3600, help="Seconds to wait for the panel.")] = 120,
    replace: Annotated[bool, typer.Option("--replace", help="Take a new key though there is one.")] = False,
) -> None:
    """Take the secure channel's key from an OSDP panel, once, in install mode."""
    from edged.door.extras import import_extra

    pairing = import_extra("edged.door.osdp_pairing", "osdp", "pairing with a panel")
    logging.basicConfig(level="INFO", format="%(message)s")
    key_file = pairing.pair(outputs, stop_on_signal(), timeout, replace=replace)
    print(f"Saved the panel's key in {key_file}. Install mode has ended; start the door's client.")
