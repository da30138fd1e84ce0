"""Loads all of edged, and uses each library of which the package leaves a part out or that it compiles."""

import importlib
import pkgutil
import tempfile
from pathlib import Path

import numpy as np

import edged
import edged_drivers
from edged.host.images import read_image
from edged_drivers.simulated import fingers

_NEED_MATPLOTLIB = ("edged.evaluation.charts", "edged.evaluation.report", "edged.lab")
_LOADED_LATE = (
    "ai_edge_litert.interpreter apprise huggingface_hub icalendar pi_heif python_calamine wsq zxingcpp"
)
_WSQ_RATIO = 12


def main() -> None:
    for package in (edged, edged_drivers):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.startswith(_NEED_MATPLOTLIB):
                importlib.import_module(module.name)
    for name in _LOADED_LATE.split():
        importlib.import_module(name)
    picture = fingers.impression(0, 0)
    codec = importlib.import_module("_wsq")  # its plug-in cannot save under Pillow 13.1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "print.wsq")
        path.write_bytes(codec.compress(picture.tobytes(), *picture.shape, _WSQ_RATIO))
        assert np.abs(read_image(path) - picture.astype(float)).mean() < 10, "WSQ garbles a print"


if __name__ == "__main__":
    main()
