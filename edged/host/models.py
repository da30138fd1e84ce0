"""The face detector: where it is kept, how it gets there, and that it is the file we expect."""

import hashlib
import os
import tempfile
from pathlib import Path

from edged.domain.errors import EdgedError

HUB_NAME = "opencv/face_detection_yunet"
FILE_NAME = "face_detection_yunet_2023mar.onnx"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
SIZE_BYTES = 232_589
_MAX_BYTES = 64_000_000
_HASHES = {
    FILE_NAME: (SHA256,),
    "palm_detection_full.tflite": ("1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",),
    "hand_landmark_full.tflite": ("11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",),
}

_BY_HAND = f"get {FILE_NAME} from {HUB_NAME} on the Hugging Face hub and run `edged models fetch --from DIR`"


class ModelError(EdgedError):
    """The face detector is missing, damaged or out of reach."""


def detector_path() -> Path:
    """In the folder that `EDGED_MODELS` names, or else in the user's data folder."""
    user_data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("EDGED_MODELS") or user_data / "edged" / "models") / FILE_NAME


def read(file_name: str) -> bytes:
    """An installed model, checked against its hash."""
    fix = "Run `edged models fetch`, or set EDGED_MODELS to a folder that holds it"
    return _read(detector_path().with_name(file_name), fix)


def face_detector() -> bytes:
    """The installed detector, checked against its hash."""
    return read(FILE_NAME)


def fetch(folder: Path | None = None) -> Path:
    """Install the detector from a folder or from the hub, unless it is there already. Returns its path."""
    target = detector_path()
    offered = _read(folder / FILE_NAME, f"Put {FILE_NAME} from {HUB_NAME} in that folder") if folder else b""
    try:
        face_detector()
    except ModelError:
        _install(offered or _download(), target)
    return target


def _read(path: Path, fix: str) -> bytes:
    try:
        if not path.is_file():
            raise ModelError(f"the face detector {path} is missing", fix)
        with path.open("rb") as file:
            model = file.read(_MAX_BYTES)
    except OSError as error:
        raise ModelError(f"the face detector {path} cannot be read: {error.strerror}", fix) from None
    if hashlib.sha256(model).hexdigest() not in _HASHES[path.name]:
        raise ModelError(f"{path} is damaged or is another model: its SHA-256 hash is wrong", fix)
    return model


def _download() -> bytes:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise ModelError(
            "downloading needs huggingface_hub", f"Run `pip install 'edged[face]'`, or {_BY_HAND}"
        ) from None
    with tempfile.TemporaryDirectory() as cache:
        try:
            path = hf_hub_download(HUB_NAME, FILE_NAME, cache_dir=cache)
        except Exception as error:  # the hub's own errors and its HTTP client's share no other base
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(
                f"the face detector cannot be downloaded: {cause}", f"Check the network, or {_BY_HAND}"
            ) from None
        return _read(Path(path), f"Try again, or {_BY_HAND}")


def _install(model: bytes, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / target.name
        with draft.open("wb") as file:
            file.write(model)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(0o644)  # root often fetches what the service's user reads
        draft.replace(target)
