import pytest

from tests.console.serving import Served
from tests.rig import Rig


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A console on a site whose daemon is away. Only the restricted group `vault` has the door `safe`."""
    with Rig(tmp_path_factory.mktemp("console") / "site", "finger|pin|qr") as rig:
        rig.run("clock", "--accept")
        rig.run("door", "add", "safe", "--reader", "pin1", "--require", "pin")
        for group, door in (("staff", "front"), ("vault", "safe")):
            rig.run("group", "add", group)
            rig.run("rule", "allow", group, door)
        rig.run("operator", "restrict", "vault")
        yield Served(rig)
