"""Check the package on Debian's kernel under QEMU, and in containers. It needs root, on Debian 12."""

import argparse
import logging
import os
import sys
from pathlib import Path

from deb import build
from deb.toolchain import MACHINES, Toolchain
from tools.box.harness import CheckFailedError, run, step
from tools.box.stages import Stages, host_mirror
from tools.box.trial import NAMES, Trial

_TOOLS = "apt-utils e2fsprogs git gpg gpg-agent iproute2 make mmdebstrap python3-venv swtpm systemd-container"
_EMULATORS = {"amd64": "qemu-system-x86", "arm64": "qemu-system-arm qemu-user-static"}


def install_tools(architecture: str) -> None:
    wanted = [*_TOOLS.split(), *_EMULATORS[architecture].split(), *Toolchain(architecture).packages()]
    if absent := build.missing(wanted):
        with step(f"install {' '.join(absent)}"):
            run("apt-get", "update")
            apt = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get")
            run(*apt, "install", "--yes", "--no-install-recommends", *absent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"only these, of {', '.join(NAMES)}")
    parser.add_argument("--architecture", choices=MACHINES, default="amd64")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/edged-box")
    options = parser.parse_args()
    if unknown := set(options.checks) - set(NAMES):
        parser.error(f"there is no check {min(unknown)}. Choose from {', '.join(NAMES)}.")
    if options.checks and options.architecture == "arm64":
        parser.error("arm64 has one short trial, and no checks to choose from.")
    if os.geteuid() != 0:
        sys.exit("error: only root can build the box's disk. Run `sudo make test-box`.")
    folder = options.cache.resolve() / options.architecture
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "log"
    logging.basicConfig(filename=log, filemode="w", level=logging.INFO, format="%(asctime)s %(message)s")
    print(f"The log is {log}.", flush=True)
    try:
        install_tools(options.architecture)
        trial = Trial(Stages(folder, options.architecture, host_mirror()))
        if options.architecture == "arm64":
            trial.card_only()
        elif failed := trial.failures(options.checks):
            sys.exit(f"error: not all held. To try again, run `make test-box CHECKS='{' '.join(failed)}'`.")
    except CheckFailedError as error:
        sys.exit(f"error: {error}")
    print("All held.")


if __name__ == "__main__":
    main()
