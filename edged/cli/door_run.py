"""`edged door run`."""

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
