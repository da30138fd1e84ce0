import numpy as np
import pytest

from edged.transforms import steered


def test_energies_are_those_of_whole_wedges_sampled():
    band = np.random.default_rng(0).normal(size=(70, 81)).astype(np.float32)
    down, across = np.meshgrid(np.fft.fftfreq(96), np.fft.fftfreq(96), indexing="ij")
    periods = (7.5, 11.5)
    found = steered.energies(band, 8, 30.0, periods, 0.8, 6)
    assert found.shape == (2, 8, 12, 14)
    for scale, direction in np.ndindex(2, 8):
        radial = np.cos(np.log2(periods[scale] * np.hypot(down, across) + 1e-9).clip(-0.8, 0.8) * np.pi / 1.6)
        away = np.abs(np.angle((across + 1j * down) * np.exp(-1j * direction * np.pi / 8)))
        gain = 2 * radial * np.cos(np.minimum(away / np.radians(30), 1) * np.pi / 2) ** 2
        wave = np.fft.ifft2(np.fft.fft2(band, (96, 96)) * gain)[:70:6, :81:6]
        assert np.allclose(found[scale, direction], np.abs(wave) ** 2, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_steered_band_gives_the_phase_of_its_own_wave_and_nothing_of_a_crossing_one(seed):
    rng = np.random.default_rng(seed)
    angle, period = rng.uniform(0, np.pi), rng.uniform(6, 12)
    y, x = np.indices((90, 99))
    phase = 2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / period
    crossing = np.cos(2 * np.pi * (y * np.cos(angle) - x * np.sin(angle)) / period)
    wanted = rng.random((30, 33)) < 0.8
    fields = (np.full(wanted.shape, value, np.float32) for value in (angle, period))
    real, imaginary = steered.steer(
        (3 + np.cos(phase) + crossing).astype(np.float32), *fields, wanted, 3, 0.45, 5.0
    )
    assert np.abs(real + 1j * imaginary - wanted * np.exp(1j * phase[::3, ::3]))[4:-4, 4:-4].max() < 0.12
