import cv2
import numpy as np

from edged.recognition import methods


def test_tapering_takes_away_most_of_what_a_slope_of_light_adds():
    skin = 300 * cv2.GaussianBlur(np.random.default_rng(0).normal(size=(256, 256)), (0, 0), 3) / 8
    even, sloped = ((128 + skin + slope * np.linspace(-1, 1, 256)).astype(np.uint8) for slope in (0, 20))

    def change(name):
        extract = methods.load(name).extractors[0].extract
        one, other = (np.frombuffer(extract(each, cropped=True).template, "<f4") for each in (even, sloped))
        return np.linalg.norm(one - other)

    assert change("palm-energy-tapered") < change("palm-energy") / 2
