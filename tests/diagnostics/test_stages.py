import numpy as np
import PIL.Image
import pytest

from edged.recognition import stages
from edged.traits.base import Extraction
from tests.rig import cli, picture


class Showing:
    def __init__(self, values):
        self.values = values

    def extract(self, image, *, observe):
        observe("stage", self.values)
        return Extraction(b"template")


def shown(values):
    return stages.observed(Showing(values), np.zeros((9, 9), np.uint8))[0][1].picture


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.float32, np.complex64])
def test_every_kind_of_stage_uses_the_whole_grey_scale(dtype):
    assert np.array_equal(shown(np.eye(300).astype(dtype)), 255 * np.eye(300))
    assert shown(np.ones((4, 4), dtype)).min() == 255


@pytest.mark.parametrize("count", [1, 3, 8, 13, 32])
def test_sub_bands_are_all_shown_on_one_scale(count):
    bands = np.arange(count, dtype=np.float32)[:, None, None] * np.ones((10, 12), np.float32)
    greys = (255 * np.arange(count, dtype=np.float32) / max(count - 1, 1)).astype(np.uint8)
    tiled = shown(bands)
    assert all((np.abs(tiled.astype(int) - grey) <= 1).sum() >= 120 for grey in greys)


@pytest.mark.parametrize("trait", ["finger", "palm"])
def test_inspect_shows_the_sub_bands_and_writes_a_file_only_when_asked(trait, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("inspect", trait, picture(trait, 1, 0))
    assert result.status == 0
    assert "sub-bands" in result.out and "A door would use it." in result.out
    assert not list(tmp_path.iterdir())
    assert cli("inspect", trait, picture(trait, 1, 0), "--out", "stages.png").status == 0
    assert np.array(PIL.Image.open("stages.png")).std() > 20
    assert (tmp_path / "stages.png").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("size", [(1, 1), (300, 300), (2000, 1)])
@pytest.mark.parametrize("trait", ["finger", "palm"])
def test_an_unusable_picture_is_an_answer(trait, size, tmp_path):
    PIL.Image.new("L", size, 200).save(tmp_path / "blank.png")
    result = cli("inspect", trait, tmp_path / "blank.png", "--out", tmp_path / "stages.png")
    assert result.status == 0 and "A door would ask again" in result.out


def test_the_picture_itself_is_never_overwritten():
    path = picture("finger", 1, 0)
    before = path.read_bytes()
    assert cli("inspect", "finger", path, "--out", path).status == 1
    assert path.read_bytes() == before


def test_a_method_of_another_trait_is_wrong_usage():
    assert cli("inspect", "finger", picture("finger", 1, 0), "--method", "palm-code").status == 2


def test_a_colour_picture_is_one_input_and_not_a_stack_of_bands():
    (first, _), _ = stages.observed(Showing(np.eye(3)), np.zeros((9, 12, 3), np.uint8))
    assert (first.title, first.picture.shape) == ("input, 12x9", (9, 12))
