"""Small data sets on disk, and the program that measures them."""

import cv2
import numpy as np
from typer.testing import CliRunner

from edged.cli.main import build


def textures(root, counts, seed=0):
    """Palm regions: a texture for each subject, under fresh noise in each image. `counts` is by name."""
    rng = np.random.default_rng(seed)
    for name, count in counts.items():
        (root / name).mkdir(parents=True)
        texture = cv2.GaussianBlur(rng.normal(0, 150, (128, 128)), (0, 0), rng.uniform(1.5, 3))
        for n in range(count):
            image = (128 + texture + rng.normal(0, 0.3, texture.shape)).clip(0, 255).astype(np.uint8)
            (root / name / f"{n:02}.png").write_bytes(cv2.imencode(".png", image)[1].tobytes())
    return root


def even(subjects, images):
    return {f"s{n:02}": images for n in range(subjects)}


def linked(root, source, subjects, images):
    """The first subjects and images of a real set."""
    for subject in sorted(source.iterdir())[:subjects]:
        (root / subject.name).mkdir(parents=True)
        for image in sorted(subject.iterdir())[:images]:
            (root / subject.name / image.name).symlink_to(image)
    return root


def edged(*arguments):
    return CliRunner().invoke(build(), [str(each) for each in arguments], catch_exceptions=False)
