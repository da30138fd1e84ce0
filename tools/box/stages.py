"""The dear things that a virtual box is made of. Each is built once, and kept in a cache."""

import hashlib
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tools.box.harness import CHECKOUT, expect, run, step

SUITE = "bookworm"
RELEASE = "e434b11"
# Kernels compiled for this processor run on the host and under emulation alike.
NUMBA_CPU = "NUMBA_CPU_NAME=generic"
KERNEL_CACHE = "var/cache/edged-root"
_BARE_SYSTEM = "dbus sudo systemd-sysv"
_FOR_BOOTING = "kmod tiny-initramfs"
_FOR_THE_PACKAGE = "libusb-1.0-0 python3.11 systemd tpm2-tools udev"
_SHIPPED = ("deb", "drivers", "edged", "service", "udev", "pyproject.toml")
_ADD_TECHNICIAN = """
useradd --create-home --shell /bin/bash tech
echo 'debconf debconf/frontend select Noninteractive' | debconf-set-selections
"""
_FINISH_SITE_SYSTEM = f"""
apt-get update
apt-get install --yes --download-only postgresql {_FOR_THE_PACKAGE}
runuser --login tech --command '
    mkdir -m 700 .ssh
    ssh-keygen -t ed25519 -N "" -f .ssh/id_ed25519
    cp .ssh/id_ed25519.pub .ssh/authorized_keys
    echo "StrictHostKeyChecking accept-new" > .ssh/config'
"""
_MAKE_INITRD = """
mktirfs -o /boot/initrd -m no -M no --include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 \
    $(ls /lib/modules)
"""
# Debian builds neither module. The second lacks a licence tag, and one function of it is not exported.
_BUILD_GPIO_SIM = """
tar -xf /usr/src/linux-source-*.tar.xz --wildcards --transform 's,.*/,,' --occurrence \
    '*/drivers/gpio/gpio-sim.c' '*/drivers/gpio/gpiolib.h' '*/kernel/irq/irq_sim.c'
sed -i 's/handle_simple_irq(irq_to_desc(irqnum))/generic_handle_irq(irqnum)/' irq_sim.c
printf '#include <linux/module.h>\\nMODULE_LICENSE("GPL");\\n' >> irq_sim.c
echo 'obj-m := gpio-sim.o irq_sim.o' > Kbuild
make -C /lib/modules/*/build M=$PWD modules
"""


@dataclass(frozen=True)
class Stages:
    folder: Path
    architecture: str
    mirror: str

    def system(self) -> Path:
        """A tree with Debian's kernel and what the package depends on, and with no compiler."""

        def build(tree: Path) -> None:
            kernel = f"linux-image-{self.architecture}"
            self._bootstrap(tree, f"{_BARE_SYSTEM} {_FOR_BOOTING} {_FOR_THE_PACKAGE} {kernel}")
            run("chroot", tree, "sh", "-ec", f"{_ADD_TECHNICIAN}{_MAKE_INITRD}")

        return self._cached("system", build)

    def bare_system(self) -> Path:
        """A container's tree with systemd and sudo, and not even Python."""

        def build(tree: Path) -> None:
            self._bootstrap(tree, _BARE_SYSTEM)
            run("chroot", tree, "sh", "-ec", _ADD_TECHNICIAN)

        return self._cached("bare-system", build)

    def site_system(self) -> Path:
        """The same with SSH. apt has fetched PostgreSQL and what the package needs, but installed neither."""

        def build(tree: Path) -> None:
            self._bootstrap(tree, f"{_BARE_SYSTEM} openssh-client openssh-server")
            run("chroot", tree, "sh", "-ec", f"{_ADD_TECHNICIAN}{_FINISH_SITE_SYSTEM}")

        return self._cached("site-system", build)

    def gpio_sim(self) -> Path:
        """The modules of the kernel's own simulated GPIO chip."""

        def build(modules: Path) -> None:
            builder, kernel = modules / "builder", next(self.system().glob("usr/lib/modules/*")).name
            modules.mkdir()
            self._bootstrap(builder, f"linux-headers-{kernel} linux-source make xz-utils")
            run("chroot", builder, "sh", "-ec", f"cd /tmp\n{_BUILD_GPIO_SIM}")
            for module in builder.glob("tmp/*.ko"):
                shutil.copy(module, modules)
            shutil.rmtree(builder)

        return self._cached("gpio-sim", build)

    def package(self) -> Path:
        """Of the work tree as it is."""
        listed = run("git", "ls-files", "-co", "--exclude-standard", *_SHIPPED, folder=CHECKOUT)
        files = [CHECKOUT / name for name in sorted(listed.splitlines())]
        digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in files if path.exists()))

        def build(out: Path) -> None:
            for earlier in self.folder.glob("package-*"):
                shutil.rmtree(earlier)
            options = (f"--architecture={self.architecture}", f"--out={out}")
            run(sys.executable, "-m", "deb.build", *options, folder=CHECKOUT)

        return next(self._cached(f"package-{digest.hexdigest()[:12]}", build).glob("*.deb"))

    def released_package(self) -> Path:
        def build(out: Path) -> None:
            clone = out / "clone"
            run("git", "clone", "--no-checkout", CHECKOUT, clone)
            run("git", "checkout", RELEASE, folder=clone)
            run("make", "deb", f"PYTHON={sys.executable}", folder=clone)
            shutil.move(next(clone.glob("dist/*.deb")), out)
            shutil.rmtree(clone)

        return next(self._cached(RELEASE, build).glob("*.deb"))

    def kernels(self, package: Path) -> Path:
        """numba's cache, filled outside the box. A kernel whose source is unchanged is not compiled again."""
        cache, compiled = self.folder / "kernels", package.with_name("compiled")
        if compiled.exists():
            return cache
        with step(f"compile the kernels of {package.name}"):
            tree = self.folder / "compiling"
            shutil.rmtree(tree, ignore_errors=True)
            run("cp", "--archive", "--link", self.system(), tree)
            run("dpkg-deb", "--extract", package, tree)
            cache.mkdir(exist_ok=True)
            run("cp", "--archive", cache, tree / KERNEL_CACHE)
            run("chroot", tree, "env", "-i", NUMBA_CPU, "/usr/bin/edged", "service", "compile")
            run("cp", "--archive", "--no-target-directory", tree / KERNEL_CACHE, cache)
            shutil.rmtree(tree)
            compiled.touch()
        return cache

    def _bootstrap(self, tree: Path, packages: str) -> None:
        options = ("--variant=apt", f"--architectures={self.architecture}", f"--include={packages}")
        # If it were killed, the host's /dev/shm would otherwise stay mounted in a tree that is then deleted.
        mmdebstrap = ("unshare", "--mount", "mmdebstrap", "--mode=root", "--skip=check/qemu")
        run(*mmdebstrap, *options, SUITE, tree, self.mirror)

    def _cached(self, name: str, build: Callable[[Path], None]) -> Path:
        """A build that was cut short never counts."""
        finished, partial = self.folder / name, self.folder / f"partial-{name}"
        if not finished.exists():
            with step(f"build {name}"):
                self.folder.mkdir(parents=True, exist_ok=True)
                shutil.rmtree(partial, ignore_errors=True)
                build(partial)
                partial.rename(finished)
        return finished


def host_mirror() -> str:
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    expect(mirrors, "apt knows no Debian mirror. Run `sudo apt-get update`.")
    return mirrors[0]
