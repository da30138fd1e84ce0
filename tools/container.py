"""A Debian tree under systemd-nspawn, used as a technician uses a box."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

USER = "tech"
HOME = f"/home/{USER}"
_NSPAWN = ("systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--link-journal=no")
_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "LANG": "C.UTF-8"}


class CheckFailedError(Exception):
    pass


def expect(holds: object, failure: str) -> None:
    if not holds:
        raise CheckFailedError(failure)


def until(condition: Callable[[], object], what: str, timeout_s: float = 120) -> None:
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        expect(time.monotonic() < deadline_s, f"waited {timeout_s:.0f} s for {what}")
        time.sleep(0.5)


def run(log: TextIO, *words: str | Path, env: dict[str, str] | None = None) -> str:
    """The command's standard output. Everything also goes to the log."""
    print(f"$ {' '.join(map(str, words))}", file=log, flush=True)
    result = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=env, timeout=2400, check=False
    )
    print(result.stdout, result.stderr, sep="", file=log, flush=True)
    expect(result.returncode == 0, f"status {result.returncode} from {words[-1]}\n{result.stderr[-2000:]}")
    return result.stdout.strip()


def bootstrap(log: TextIO, tree: Path, mirror: str) -> None:
    """A minimal system with one user, who has sudo."""
    packages = "--include=dbus,sudo,systemd,systemd-sysv,udev"
    run(log, "debootstrap", "--variant=minbase", packages, "bookworm", tree, mirror)
    run(log, "chroot", tree, "useradd", "--create-home", "--shell", "/bin/bash", USER)
    (tree / "etc/sudoers.d" / USER).write_text(f"{USER} ALL=(ALL) NOPASSWD: ALL\n")


class Box:
    def __init__(self, log: TextIO, tree: Path) -> None:
        self.log, self.tree = log, tree
        self._nspawn: subprocess.Popen[bytes] | None = None
        self._init = 0

    def path(self, inside: str) -> Path:
        return self.tree / inside.lstrip("/")

    def give(self, source: Path, name: str) -> None:
        """Copy into the user's home."""
        target = self.path(f"{HOME}/{name}")
        run(self.log, "cp", "-rT", source, target)
        run(self.log, "chown", "-R", f"--reference={self.path(HOME)}", target)

    def sh(self, script: str, folder: str = HOME) -> str:
        """As the user. A box that is not booted has the host's network, and one that is has none."""
        enter: Sequence[str] = ("nsenter", "--all", f"--target={self._init}")
        if not self._nspawn:
            enter = (*_NSPAWN, "--pipe", f"--directory={self.tree}")
        shell = ("/usr/sbin/runuser", "-u", USER, "--", "bash", "-eo", "pipefail", "-c")
        return run(self.log, *enter, *shell, f"cd {folder}\n{script}", env=_ENVIRONMENT)

    def holds(self, script: str) -> bool:
        try:
            self.sh(script)
        except CheckFailedError:
            return False
        return True

    def unit(self, name: str, key: str) -> str:
        return self.sh(f"systemctl show --value --property {key} {name}")

    @contextmanager
    def booted(self) -> Iterator[None]:
        self.boot()
        try:
            yield
        finally:
            self.power_off()

    def boot(self) -> None:
        # A real kernel lets anyone read the clock's state; nspawn's own filter would not.
        options = ("--boot", "--private-network", "--system-call-filter=adjtimex clock_adjtime")
        nspawn = self._nspawn = subprocess.Popen(
            (*_NSPAWN, *options, "--console=passive", f"--directory={self.tree}"),
            stdout=self.log,
            stderr=self.log,
        )

        def answers() -> bool:
            expect(nspawn.poll() is None, "the container did not boot")
            children = Path(f"/proc/{nspawn.pid}/task/{nspawn.pid}/children").read_text().split()
            self._init = int(children[-1]) if children else 0
            return bool(children) and self.holds("systemctl is-active basic.target")

        until(answers, "the boot")

    def power_off(self) -> None:
        if self._nspawn:
            self._nspawn.terminate()  # an orderly shutdown
            self._nspawn.wait(180)
        self._nspawn = None
