"""Real faces, as a door's camera would see them."""

import functools

import cv2
import numpy as np

from edged.host.images import read_image
from edged.host.models import FACE_DETECTOR
from edged.traits.face.method import FaceMethod


@functools.cache
def detector(shared):
    return (shared / "models" / FACE_DETECTOR.file_name).read_bytes()


@functools.cache
def method(shared):
    return FaceMethod(detector(shared))


def extract(shared, image, **options):
    return method(shared).extractors[0].extract(image, **options)


def paths(shared, name):
    """[subject][picture]"""
    return [sorted(subject.iterdir()) for subject in sorted((shared / "data/face" / name).iterdir())]


def picture(shared, name, subject=0, number=0):
    return read_image(paths(shared, name)[subject][number])


@functools.cache
def people(shared, name, subjects, pictures):
    """[subject][template], of a set's last subjects; the calibration was fitted on its first half."""
    chosen = paths(shared, name)[-subjects:]
    return [[extract(shared, read_image(path)).template for path in own[:pictures]] for own in chosen]


def frame(*heads, noise=3.0, seed=0):
    """A 640x480 frame of a wall, with each (picture, height, x, y) laid on it by its middle."""
    scene = np.full((480, 640), 120, np.uint8)
    for head, height, x, y in heads:
        scaled = cv2.resize(
            head, (height * head.shape[1] // head.shape[0], height), interpolation=cv2.INTER_AREA
        )
        shift = np.array([(1, 0, x - scaled.shape[1] // 2), (0, 1, y - height // 2)], float)
        cv2.warpAffine(scaled, shift, (640, 480), scene, borderMode=cv2.BORDER_TRANSPARENT)
    return (scene + np.random.default_rng(seed).normal(0, noise, scene.shape)).clip(0, 255).astype(np.uint8)
