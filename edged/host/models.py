"""The pretrained models: where they are kept, how they get there, and that each is the file we expect."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edged.domain.errors import EdgedError

_MAX_BYTES = 64_000_000
_TIMEOUT_S = 30


class ModelError(EdgedError):
    """A model is missing, damaged or out of reach."""


@dataclass(frozen=True)
class Pretrained:
    file_name: str
    role: str
    source: str  # a URL, or a repository on the Hugging Face hub
    credit: str
    hashes: tuple[str, ...]  # SHA-256; several where the same weights were exported more than once


_MINIFASNET_SOURCE = "https://github.com/yakhyo/face-anti-spoofing/releases/download/weights/"
_MINIFASNET_CREDIT = "MiniFASNet, by Minivision; ONNX export from yakhyo/face-anti-spoofing; Apache-2.0"
_MEDIAPIPE_SOURCE = "https://storage.googleapis.com/mediapipe-assets/"
_MEDIAPIPE_CREDIT = "MediaPipe Hands, by Google; Apache-2.0"

FACE_DETECTOR = Pretrained(
    "face_detection_yunet_2023mar.onnx",
    "face detector",
    "opencv/face_detection_yunet",
    "YuNet, by Wei Wu, Hanyang Peng and Shiqi Yu; Apache-2.0",
    ("8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",),
)
CATALOGUE = {
    model.file_name: model
    for model in (
        FACE_DETECTOR,
        Pretrained(
            "MiniFASNetV2.onnx",
            "liveness model",
            _MINIFASNET_SOURCE + "MiniFASNetV2.onnx",
            _MINIFASNET_CREDIT,
            (
                "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e",
                "b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
            ),
        ),
        Pretrained(
            "MiniFASNetV1SE.onnx",
            "liveness model",
            _MINIFASNET_SOURCE + "MiniFASNetV1SE.onnx",
            _MINIFASNET_CREDIT,
            (
                "d819a69bac6b9ade2a0f4d9b60b618e1260f7bf3ba1fddff6c5d82131cb1083f",
                "ebab7f90c7833fbccd46d3a555410e78d969db5438e169b6524be444862b3676",
            ),
        ),
        Pretrained(
            "palm_detection_full.tflite",
            "hand detector",
            _MEDIAPIPE_SOURCE + "palm_detection_full.tflite",
            _MEDIAPIPE_CREDIT,
            ("1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",),
        ),
        Pretrained(
            "hand_landmark_full.tflite",
            "hand landmark model",
            _MEDIAPIPE_SOURCE + "hand_landmark_full.tflite",
            _MEDIAPIPE_CREDIT,
            ("11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",),
        ),
    )
}


def path_of(file_name: str) -> Path:
    """In the folder that `EDGED_MODELS` names, or else in the user's data folder."""
    user_data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("EDGED_MODELS") or user_data / "edged" / "models") / file_name


def read(file_name: str) -> bytes:
    """An installed model, checked against its hash. Raises `ModelError` if it is missing or damaged."""
    remedy = "Run `edged models fetch`, or set EDGED_MODELS to a folder that holds it"
    return _read(CATALOGUE[file_name], path_of(file_name), remedy)


def face_detector() -> bytes:
    return read(FACE_DETECTOR.file_name)


def fetch(folder: Path | None = None) -> Iterator[tuple[Pretrained, ModelError | None]]:
    """Install each model that is not there yet, from a folder or else from its source.

    Yields every model with what stopped it, if anything did, so that one failure costs only that model.
    """
    for model in CATALOGUE.values():
        try:
            _provide(model, folder)
        except ModelError as error:
            yield model, error
        else:
            yield model, None


def _provide(model: Pretrained, folder: Path | None) -> None:
    offered = None
    if folder and (folder / model.file_name).exists():
        offered = _read(model, folder / model.file_name, f"Get it again from {model.source}")
    try:
        read(model.file_name)
    except ModelError:
        if folder and not offered:
            raise ModelError(
                f"the {model.role} {folder / model.file_name} is missing",
                f"Put it in that folder, from {model.source}",
            ) from None
        _install(offered or _download(model), path_of(model.file_name))


def _read(model: Pretrained, path: Path, remedy: str) -> bytes:
    try:
        if not path.is_file():
            raise ModelError(f"the {model.role} {path} is missing", remedy)
        with path.open("rb") as file:
            return _checked(model, file.read(_MAX_BYTES), str(path), remedy)
    except OSError as error:
        raise ModelError(f"the {model.role} {path} cannot be read: {error.strerror}", remedy) from None


def _checked(model: Pretrained, content: bytes, origin: str, remedy: str) -> bytes:
    if hashlib.sha256(content).hexdigest() not in model.hashes:
        raise ModelError(f"{origin} is damaged or is another model: its SHA-256 hash is wrong", remedy)
    return content


def _download(model: Pretrained) -> bytes:
    by_hand = f"get {model.file_name} from {model.source} and run `edged models fetch --from DIR`"
    try:
        content = _from_url(model.source) if "://" in model.source else _from_hub(model)
    except ImportError:
        raise ModelError(
            "downloading needs huggingface_hub", f"Run `pip install 'edged[face]'`, or {by_hand}"
        ) from None
    except Exception as error:  # the hub's own errors and the HTTP clients' share no other base
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(
            f"the {model.role} cannot be downloaded: {cause}", f"Check the network, or {by_hand}"
        ) from None
    return _checked(model, content, f"the download of {model.file_name}", f"Try again, or {by_hand}")


def _from_url(url: str) -> bytes:
    from urllib.request import urlopen

    with urlopen(url, timeout=_TIMEOUT_S) as response:
        return bytes(response.read(_MAX_BYTES))


def _from_hub(model: Pretrained) -> bytes:
    from huggingface_hub import hf_hub_download

    with tempfile.TemporaryDirectory() as cache:
        return Path(hf_hub_download(model.source, model.file_name, cache_dir=cache)).read_bytes()


def _install(content: bytes, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / target.name
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(0o644)  # root often fetches what the service's user reads
        draft.replace(target)
