import io
import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from edged.cli.main import build
from edged.host import models
from edged.host.models import CATALOGUE, FACE_DETECTOR, ModelError

DETECTOR = FACE_DETECTOR.file_name


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    monkeypatch.delenv("EDGED_MODELS", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data/edged/models"


@pytest.fixture(autouse=True)
def serve(monkeypatch):
    """Stands in for the hub and the publishers' sites, with a function from a file's name to its bytes."""

    def serve(content):
        def from_hub(_, name, cache_dir):
            Path(cache_dir, name).write_bytes(content(name))
            return Path(cache_dir, name)

        monkeypatch.setattr("huggingface_hub.hf_hub_download", from_hub)
        monkeypatch.setattr(
            "urllib.request.urlopen", lambda url, timeout: io.BytesIO(content(url.rpartition("/")[2]))
        )

    serve(lambda _: pytest.fail("it went to the network"))
    return serve


def fetch(*words):
    return CliRunner().invoke(build(), ["models", "fetch", *map(str, words)])


@pytest.mark.parametrize("name", CATALOGUE)
def test_missing_model_names_the_fix(name):
    with pytest.raises(ModelError, match=f"{name}.*edged models fetch"):
        models.read(name)


def test_command_installs_all_five_from_a_folder_with_credits_for_everyone_to_read(shared, installed):
    result = fetch("--from", shared / "models")
    assert result.exit_code == 0 and len(list(installed.iterdir())) == 5
    for name, model in CATALOGUE.items():
        assert str(installed / name) in result.output and model.credit in result.output
        assert models.read(name) == (shared / "models" / name).read_bytes()
        assert (installed / name).stat().st_mode & 0o777 == 0o644


def test_folder_with_the_detector_alone_still_serves_and_the_rest_are_named(shared, tmp_path):
    shutil.copy(shared / "models" / DETECTOR, tmp_path)
    result = fetch("--from", tmp_path)
    assert result.exit_code == 0 and models.face_detector()
    assert result.stderr.count("is missing") == 4


def test_named_folder_is_used_as_it_is(shared, tmp_path, monkeypatch):
    copy = shutil.copytree(shared / "models", tmp_path / "models")
    monkeypatch.setenv("EDGED_MODELS", str(copy))
    before = {path: path.stat().st_ino for path in copy.iterdir()}
    assert fetch().exit_code == 0 and before == {path: path.stat().st_ino for path in copy.iterdir()}


@pytest.mark.parametrize("damage", [lambda m: m[:-1], lambda m: m + b"x", lambda m: b"x" + m[1:]])
def test_damaged_model_is_refused_and_fetch_repairs_it(shared, installed, damage):
    fetch("--from", shared / "models")
    (installed / DETECTOR).write_bytes(damage(models.face_detector()))
    with pytest.raises(ModelError, match=r"hash is wrong.*edged models fetch"):
        models.face_detector()
    fetch("--from", shared / "models")
    assert models.face_detector() == (shared / "models" / DETECTOR).read_bytes()


def test_wrong_file_is_never_installed(tmp_path, installed, serve):
    assert "is missing" in str(fetch("--from", tmp_path).exception)
    (tmp_path / DETECTOR).write_text("an error page")
    serve(lambda _: b"an error page")
    for words in (["--from", tmp_path], []):
        assert "hash is wrong" in str(fetch(*words).exception)
    assert not installed.exists()


def test_one_failed_download_names_its_cause_and_costs_no_other_model(shared, installed, serve):
    def content(name):
        if name == "MiniFASNetV2.onnx":
            raise ConnectionError("no route to host")
        return (shared / "models" / name).read_bytes()

    serve(content)
    error = fetch().exception
    assert "no route to host" in error.cause and "--from DIR" in error.remedy
    assert {path.name for path in installed.iterdir()} == set(CATALOGUE) - {"MiniFASNetV2.onnx"}


def test_missing_hub_client_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert "edged[face]" in str(next(models.fetch())[1])
