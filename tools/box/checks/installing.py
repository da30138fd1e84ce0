"""The ways to edged that need a network, by docs/guide/upgrading.md and install-pip.md."""

from tools.box import manual
from tools.box.containers import Container, Containers
from tools.box.harness import CHECKOUT, expect, run
from tools.box.simulated import SIMULATED_DOOR, enrol, expect_verdicts

_BUILD = manual.block("guide/upgrading.md", "python3-venv")
_BUILD_FOR_ARM = manual.block("guide/upgrading.md", "ARCH=arm64")
_MAKE_KEY = manual.block("guide/upgrading.md", "--quick-generate-key")
_SIGN = manual.block("guide/upgrading.md", "make apt-repository")
_GATHER_KIT = manual.block("guide/upgrading.md", "--download-only")
_INSTALL_KIT = manual.block("guide/upgrading.md", "./kit/*.deb")
_UPGRADE = manual.block("guide/upgrading.md", "apt-get install -y ./edged_")
_INSTALL_WITH_PIP = manual.block("guide/install-pip.md", "-m venv")
_UPGRADE_WITH_PIP = manual.block("guide/install-pip.md", "git pull")
_ANSWER_GPG = r"mkdir -m 700 .gnupg; printf 'batch\npinentry-mode loopback\npassphrase x\n' > .gnupg/gpg.conf"


def building(containers: Containers) -> None:
    """A bare Debian builds and signs both packages. Its kit installs on another that has no network."""
    builder = _with_a_clone(containers, "builder")
    builder.sh(_ANSWER_GPG)
    for block in (_BUILD, _BUILD_FOR_ARM, _MAKE_KEY, _SIGN, _GATHER_KIT):
        builder.sh(f"cd edged\n{block}")
    repository = "edged/dist/repository"
    builder.sh(f"gpgv --keyring ./{repository}/edged.gpg {repository}/InRelease")
    listed = builder.sh(f"sed -n 's/^Architecture: //p' {repository}/Packages").split()
    expect(sorted(listed) == ["amd64", "arm64"], f"the repository has packages for {listed}")

    box = containers.offline("box")
    box.spare_compiling(containers.kernels)
    box.bring(builder.home / "edged/kit")
    box.sh(_INSTALL_KIT)
    box.sh(f"sudo edged setup {SIMULATED_DOOR}")
    enrol(box)
    expect_verdicts(box)


def pip(containers: Containers) -> None:
    """pip installs and upgrades edged, and the package then takes its place. The same finger is let in."""
    box = _with_a_clone(containers, "box")
    box.sh(f"cd edged\n{_INSTALL_WITH_PIP.strip()} {SIMULATED_DOOR}")
    enrol(box)
    expect_verdicts(box)

    author = "-c user.name=edged -c user.email=root@localhost"
    box.sh(f"cd origin; echo '# newer' >> edged/__init__.py; git {author} commit --all --message Newer")
    daemon = box.unit("edged", "MainPID")
    box.sh(f"cd edged\n{_UPGRADE_WITH_PIP}")
    box.sh("grep '# newer' /opt/edged/lib/*/site-packages/edged/__init__.py")
    expect(box.unit("edged", "MainPID") != daemon, "the daemon was not restarted")
    expect_verdicts(box)

    box.spare_compiling(containers.kernels)
    box.bring(containers.package)
    box.sh(_UPGRADE)
    box.sh("sudo rm -r /opt/edged; sudo systemctl restart edged; sudo systemctl start edged-backup")
    expect_verdicts(box)


def _with_a_clone(containers: Containers, name: str) -> Container:
    """Of the last commit. Its origin lies beside it."""
    container = containers.connected(name)
    run("git", "clone", "--no-local", CHECKOUT, container.home / "origin")
    run("git", "clone", container.home / "origin", container.home / "edged")
    run("git", "remote", "set-url", "origin", "../origin", folder=container.home / "edged")
    container.sh("sudo chown --recursive tech: .")
    return container
