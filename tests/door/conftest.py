import tempfile

import pytest

from tests.door.bench import Bench


@pytest.fixture
def bench(tmp_path):
    with tempfile.TemporaryDirectory() as short:  # a socket's path has little room
        made = Bench(tmp_path, f"ipc://{short}/wire")
        yield made
        made.close()
        if (tmp_path / "log").exists():
            print(made.log)
