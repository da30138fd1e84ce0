import shutil
import sys

import pytest
from typer.testing import CliRunner

from edged.cli.main import build
from edged.host import models
from edged.host.models import FILE_NAME, ModelError


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    monkeypatch.delenv("EDGED_MODELS", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data/edged/models" / FILE_NAME


@pytest.fixture
def hub(monkeypatch):
    return lambda download: monkeypatch.setattr("huggingface_hub.hf_hub_download", download)


def test_missing_detector_names_the_fix():
    with pytest.raises(ModelError, match="edged models fetch"):
        models.face_detector()


def test_command_installs_from_a_folder_for_everyone_to_read(shared, installed):
    result = CliRunner().invoke(build(), ["models", "fetch", "--from", str(shared / "models")])
    assert result.exit_code == 0 and str(installed) in result.output
    assert models.face_detector() == (shared / "models" / FILE_NAME).read_bytes()
    assert list(installed.parent.iterdir()) == [installed]
    assert installed.stat().st_mode & 0o777 == 0o644


def test_named_folder_is_used_as_it_is(shared, tmp_path, monkeypatch, hub):
    copy = shutil.copytree(shared / "models", tmp_path / "models") / FILE_NAME
    monkeypatch.setenv("EDGED_MODELS", str(copy.parent))
    hub(lambda *_, **__: pytest.fail("it went to the hub"))
    before = copy.stat().st_ino
    assert models.fetch() == copy and copy.stat().st_ino == before


@pytest.mark.parametrize("damage", [lambda m: m[:-1], lambda m: m + b"x", lambda m: b"x" + m[1:]])
def test_damaged_detector_is_refused_and_fetch_repairs_it(shared, installed, damage):
    models.fetch(shared / "models")
    installed.write_bytes(damage(installed.read_bytes()))
    with pytest.raises(ModelError, match=r"hash is wrong.*edged models fetch"):
        models.face_detector()
    models.fetch(shared / "models")
    assert len(models.face_detector()) == models.SIZE_BYTES


def test_wrong_file_is_never_installed(tmp_path, installed, hub):
    with pytest.raises(ModelError, match="is missing"):
        models.fetch(tmp_path)
    (tmp_path / FILE_NAME).write_text("an error page")
    hub(lambda *_, **__: str(tmp_path / FILE_NAME))
    for folder in (tmp_path, None):
        with pytest.raises(ModelError, match="hash is wrong"):
            models.fetch(folder)
    assert not installed.exists()


def test_download_is_installed(shared, hub):
    hub(lambda name, file, cache_dir: shutil.copy(shared / "models" / file, cache_dir))
    assert models.fetch().read_bytes() == (shared / "models" / FILE_NAME).read_bytes()


def test_failed_download_names_its_cause_and_the_way_round(hub):
    def refuse(*_, **__):
        raise ConnectionError("no route to host")

    hub(refuse)
    with pytest.raises(ModelError, match=r"no route to host.*--from DIR"):
        models.fetch()


def test_missing_hub_client_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ModelError, match=r"edged\[face\]"):
        models.fetch()
