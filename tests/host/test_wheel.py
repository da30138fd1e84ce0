import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, CHECKOUT], check=True)
    return next(folder.glob("edged-*.whl"))


def test_the_wheel_holds_both_packages_whole_and_nothing_else(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if not name.startswith("edged-")}
    assert names == {
        str(path.relative_to(package.parent))
        for package in (CHECKOUT / "edged", CHECKOUT / "drivers/edged_drivers")
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_an_installed_wheel_finds_its_units_and_rules(wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = tmp_path / "bin/python"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel], check=True
    )
    script = (
        "from edged.host.service import plan; plan.set_up(plan.Path(), plan.program()); print(plan.sources())"
    )
    found = subprocess.check_output([python, "-I", "-c", script], text=True)
    assert Path(found.strip()) == tmp_path / "share/edged"
    assert (tmp_path / "bin/edged").is_file()
