import tempfile

import pytest

from tests.door.rig import Rig


@pytest.fixture
def rig(tmp_path):
    with tempfile.TemporaryDirectory() as short:  # a socket's path has little room
        made = Rig(tmp_path, f"ipc://{short}/wire")
        yield made
        made.close()
        if (tmp_path / "log").exists():
            print(made.log)
