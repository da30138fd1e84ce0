"""Harder frames made from a hand on a dark backdrop."""

import cv2
import numpy as np


def clouds(rng, cells, shape):
    return cv2.resize(
        rng.standard_normal((cells, cells), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC
    )


def grey(picture):
    return np.rint(picture).clip(0, 255).astype(np.uint8)


def plain(rng, level, shape=(480, 640)):
    return grey(level + 5 * clouds(rng, 4, shape) + rng.normal(0, 2, shape))


def clutter(rng, shape=(480, 640)):
    """Boxes, discs and bars of every grey, those of skin included."""
    scene = grey(rng.uniform(60, 190) + 35 * clouds(rng, 5, shape))
    for _ in range(70):
        corner, level = rng.uniform(0, shape[::-1]).astype(int), int(rng.integers(0, 256))
        other = (corner + rng.integers(-130, 130, 2)).tolist()
        match rng.integers(3):
            case 0:
                cv2.rectangle(scene, corner.tolist(), other, level, -1)
            case 1:
                cv2.circle(scene, corner.tolist(), int(rng.integers(5, 50)), level, -1)
            case _:
                cv2.line(scene, corner.tolist(), other, level, int(rng.integers(2, 14)))
    return grey(cv2.GaussianBlur(scene, (0, 0), 1.2) + rng.normal(0, 2, shape))


def pasted(frame, background, share=0.85):
    """The hand, cut out at this share of Otsu's threshold, in front of another background."""
    soft = cv2.GaussianBlur(frame, (0, 0), 1.5)
    threshold, _ = cv2.threshold(soft, 0, 1, cv2.THRESH_OTSU)
    cover = cv2.GaussianBlur((soft > share * threshold).astype(np.float32), (0, 0), 1)
    return grey(cover * frame + (1 - cover) * background)


def side_lit(frame, rng):
    """Light that falls to a quarter from one side of the frame to the other."""
    rows, columns = np.indices(frame.shape, np.float32)
    angle = rng.uniform(0, 2 * np.pi)
    ramp = rows * np.sin(angle) + columns * np.cos(angle)
    return grey(frame * (0.3 + 0.9 * (ramp - ramp.min()) / np.ptp(ramp)))


def turned(frame, angle_deg, scale=1.0, size=(800, 800)):
    """The frame turned on a larger dark one, and the 2x3 map that did it."""
    centre = np.array(frame.shape[::-1]) / 2
    pose = cv2.getRotationMatrix2D(centre.tolist(), angle_deg, scale)
    pose[:, 2] += np.array(size) / 2 - centre
    return cv2.warpAffine(frame, pose, size, borderValue=float(np.percentile(frame, 5))), pose


def blurred(frame, sigma, rng, noise=2.0):
    """Out of focus, with a sensor's noise on top."""
    return grey(cv2.GaussianBlur(frame.astype(np.float32), (0, 0), sigma) + rng.normal(0, noise, frame.shape))


def bridged(frame, tip, direction, span, shadow=0.0):
    """The gap that ends at `tip` filled with skin, as when two fingers touch; `shadow` darkens the seam."""
    gap = np.zeros(frame.shape, np.uint8)
    ends = [np.rint(tip + along * span * direction).astype(int).tolist() for along in (0.1, 2)]
    cv2.line(gap, *ends, 1, round(0.5 * span))
    reach = round(0.6 * span) | 1
    filled = cv2.morphologyEx(frame, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    cover = cv2.GaussianBlur(gap.astype(np.float32), (0, 0), 4)
    seam = cv2.line(np.zeros(frame.shape, np.float32), np.rint(tip).astype(int).tolist(), ends[1], shadow, 3)
    return grey((cover * filled + (1 - cover) * frame) * (1 - cv2.GaussianBlur(seam, (0, 0), 1.5)))


def adorned(frame, tips, directions, span, rng):
    """A ring on a finger, and pegs as bright as skin in the gaps."""
    frame = frame.copy()
    finger = rng.integers(2)
    along = span * rng.uniform(0.12, 0.3) * directions[finger : finger + 2].mean(axis=0)
    ends = np.rint(tips[finger : finger + 2] + along).astype(int).tolist()
    cv2.line(frame, *ends, int(rng.choice([25, 70, 245])), round(span * rng.uniform(0.05, 0.14)))
    for tip, direction in zip(tips, directions, strict=True):
        if rng.random() < 0.6:
            centre = np.rint(tip + direction * span * rng.uniform(0.12, 0.5)).astype(int).tolist()
            cv2.circle(frame, centre, round(span * rng.uniform(0.06, 0.1)), int(rng.integers(110, 250)), -1)
    return cv2.GaussianBlur(frame, (3, 3), 0)


def recut(region, rng, turn_deg, scale, shift_px):
    """The region as another cutter might give it: turned, scaled and shifted by up to this much."""
    pose = cv2.getRotationMatrix2D(
        (63.5, 63.5), rng.uniform(-turn_deg, turn_deg), scale ** rng.uniform(-1, 1)
    )
    pose[:, 2] += rng.uniform(-shift_px, shift_px, 2)
    return cv2.warpAffine(region, pose, (128, 128), borderMode=cv2.BORDER_REFLECT)
