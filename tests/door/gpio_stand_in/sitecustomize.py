"""On PYTHONPATH, this puts a folder in the place of a GPIO chip, under `gpiod.request_lines`.

Line N is the file N, with a row "time level pid" for each physical level it was given. As in the kernel,
a line has one owner, and is free once that process has gone. As in some drivers, it then keeps its level.
"""

import errno
import fcntl
import os
import time
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Value


class Request:
    def __init__(self, path, config, consumer=None):
        self.chip, self.config, self.files = Path(path), config, {}
        for line, settings in config.items():
            if line >= 32:
                raise ValueError("line offset out of range")
            self.files[line] = (self.chip / str(line)).open("ab", buffering=0)
            try:
                fcntl.flock(self.files[line], fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OSError(errno.EBUSY, os.strerror(errno.EBUSY)) from None
            if settings.direction == Direction.OUTPUT:
                self.set_value(line, settings.output_value)

    def set_value(self, line, value):
        assert self.config[line].direction == Direction.OUTPUT
        level = (value == Value.ACTIVE) != self.config[line].active_low
        self.files[line].write(f"{time.monotonic()} {int(level)} {os.getpid()}\n".encode())

    def get_value(self, line):
        rows = (self.chip / str(line)).read_text().split()
        level = rows[-2] == "1" if rows else self.config[line].bias == Bias.PULL_UP
        return Value.ACTIVE if level != self.config[line].active_low else Value.INACTIVE

    def release(self):
        for file in self.files.values():
            file.close()


gpiod.request_lines = Request
