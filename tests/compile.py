"""Compiles the matchers once, so that the tests' many processes do not each do it at the same time."""

from concurrent.futures import ProcessPoolExecutor

from edged.recognition import methods
from edged.recognition.warm_up import warm_up


def compile_default(trait):
    warm_up(methods.load(methods.DEFAULTS[trait]))


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(compile_default, ["finger", "palm"]))
