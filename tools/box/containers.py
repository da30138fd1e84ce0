"""New Debian machines for the checks that need a network but no device. They run on the host's kernel."""

import os
import shutil
import ssl
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from tools.box.computer import Computer
from tools.box.harness import PATIENCE_S, expect, log, run, until
from tools.box.stages import KERNEL_CACHE, NUMBA_CPU, Stages

_OVERLAY = Path(__file__).with_name("overlay")
_SETTINGS = (
    "etc/apt/apt.conf.d/virtual-box",
    "etc/sudoers.d/tech",
    "etc/systemd/system.conf.d/numba.conf",
)
_SITE_NETWORK = "198.51.100"  # reserved for examples


class Container(Computer):
    def __init__(self, name: str, tree: Path, nspawn: subprocess.Popen[bytes]) -> None:
        self.name, self.tree, self.home = name, tree, tree / "home/tech"
        children = Path(f"/proc/{nspawn.pid}/task/{nspawn.pid}/children")

        def has_booted() -> bool:
            expect(nspawn.poll() is None, f"systemd-nspawn could not boot {name}")
            self.init = children.read_text().strip()
            with suppress(OSError):  # at first its child is a helper, which is still on the host
                inside = Path("/proc", self.init, "root").samefile(tree)
                return inside and self.holds("systemctl is-system-running")
            return False

        until(has_booted, f"{name} to boot")

    def bring(self, *paths: Path) -> None:
        """Into the technician's home."""
        run("cp", "--recursive", *paths, self.home)
        self.sh("sudo chown --recursive tech: .")

    def spare_compiling(self, kernels: Path) -> None:
        """As on the virtual box, the installer leaves that step out, and finds its result."""
        run("cp", "--parents", "usr/local/bin/nice", self.tree, folder=_OVERLAY)
        run("cp", "--archive", "--no-target-directory", kernels, self.tree / KERNEL_CACHE)

    def _type(self, script: str) -> tuple[int, str, str]:
        enter = ("nsenter", "--all", f"--target={self.init}", "runuser", "--login", "tech", "--command")
        done = subprocess.run(
            [*enter, f"set -eo pipefail; export {NUMBA_CPU}\n{script}"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=2 * PATIENCE_S,
            check=False,
        )
        return done.returncode, done.stdout, done.stderr


class Containers(ExitStack):
    """Leaving it switches them all off, and deletes them."""

    def __init__(self, stages: Stages, package: Path) -> None:
        super().__init__()
        self.package, self.kernels = package, stages.kernels(package)
        self._stages, self._folder = stages, stages.folder / "containers"
        self._switch: str | None = None
        self._addresses: dict[str, str] = {}
        self._at_the_site: list[Container] = []
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self.callback(shutil.rmtree, self._folder)

    def connected(self, name: str) -> Container:
        """It shares the host's network, and trusts the authorities that the host trusts."""
        tree = self._copy(self._stages.bare_system(), name)
        shutil.copy(ssl.get_default_verify_paths().cafile, tree / "etc/host-authorities.pem")
        (tree / "etc/pip.conf").write_text("[global]\ncert = /etc/host-authorities.pem\n")
        return self._boot(name, tree, "--resolv-conf=replace-host")

    def offline(self, name: str) -> Container:
        tree = self._copy(self._stages.bare_system(), name)
        return self._boot(name, tree, "--private-network")

    def at_the_site(self, name: str) -> Container:
        """It reaches only the others at the site. It takes over a name that is in use."""
        tree = self._copy(self._stages.site_system(), name)
        switch = self._switch = self._switch or self._make_switch()
        container = self._boot(name, tree, "--network-bridge=switch", within=switch)
        self._at_the_site.append(container)
        address = self._addresses[name] = f"{_SITE_NETWORK}.{len(self._at_the_site)}"
        ip = ("nsenter", "--net", f"--target={container.init}", "ip")
        run(*ip, "address", "add", f"{address}/24", "dev", "host0")
        run(*ip, "link", "set", "host0", "up")
        self._write_hosts()
        container.spare_compiling(self.kernels)
        return container

    def _write_hosts(self) -> None:
        """As Debian's installer has it, a machine's own name leads to loopback."""
        for one in self._at_the_site:
            addresses = self._addresses | {"localhost": "127.0.0.1", one.name: "127.0.1.1"}
            lines = [f"{address} {name}\n" for name, address in addresses.items()]
            (one.tree / "etc/hosts").write_text("".join(lines))

    def _make_switch(self) -> str:
        """In a network namespace of its own, so that the host's network stays as it is."""
        namespace = f"edged-box-{os.getpid()}"
        run("ip", "netns", "add", namespace)
        self.callback(run, "ip", "netns", "delete", namespace)
        run("ip", "-netns", namespace, "link", "add", "switch", "up", "type", "bridge")
        return namespace

    def _copy(self, system: Path, name: str) -> Path:
        tree = self._folder / f"machine-{len(list(self._folder.iterdir()))}"
        run("cp", "--archive", system, tree)
        run("cp", "--parents", *_SETTINGS, tree, folder=_OVERLAY)
        (tree / "etc/hostname").write_text(f"{name}\n")
        return tree

    def _boot(self, name: str, tree: Path, network: str, within: str | None = None) -> Container:
        words = ["nsenter", f"--net=/run/netns/{within}"] if within else []
        words += ["systemd-nspawn", "--boot", "--quiet", "--register=no", "--keep-unit", "--console=passive"]
        words += [f"--directory={tree}", f"--machine={tree.name}", "--timezone=off", network]
        log.info("host$ %s", " ".join(words))
        joining = "".join(f"echo $$ > {group}/cgroup.procs; " for group in self._make_cgroups(tree.name))
        with (self._stages.folder / "containers.log").open("a") as console:
            nspawn = subprocess.Popen(
                ["sh", "-ec", f'{joining}exec "$@"', "sh", *words],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
            )
        self.enter_context(nspawn)
        self.callback(nspawn.terminate)
        return Container(name, tree, nspawn)

    def _make_cgroups(self, name: str) -> list[Path]:
        """Two containers in one control group would take each other's services for their own."""
        own = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
        mounts = run("findmnt", "--noheadings", "--list", "--output=TARGET,FSTYPE,OPTIONS").splitlines()
        hierarchies = [line.split()[0] for line in mounts if " cgroup2 " in line or "name=systemd" in line]
        groups = [Path(hierarchy, own, f"edged-box-{os.getpid()}-{name}") for hierarchy in hierarchies]
        for group in groups:
            group.mkdir()
            self.callback(run, "find", group, "-depth", "-type", "d", "-delete")
        return groups
