import numpy as np

from edged.jit import kernel
from edged.traits.finger.descriptors import likeness
from edged.traits.finger.flow import CELL
from edged.traits.finger.pairing import PAR, pair_up, warp
from edged.transforms.steered import PERIODS

F = np.float32
_WAVE = (
    (np.exp(1j * (np.arange(64)[:, None] + 0.5) * np.pi / 64) * 2 * np.pi / PERIODS)
    .astype(np.complex64)
    .ravel()
)
_TURN = np.exp(2j * np.pi * np.arange(64) / 64).astype(np.complex64)
_WEIGHT = np.array([0, 0.4, 0.75, 1], np.float32)
NAMES = [
    "gain",
    "pairs",
    "qpairs",
    "like",
    "missa",
    "missb",
    "area",
    "flow",
    "flow2",
    "freq",
    "direct",
    "c1",
    "c1h",
    "c2",
    "c2h",
    "qgain",
]


@kernel
def smooth(planes, gap):
    flat = planes.reshape(-1)
    columns = planes.shape[2]
    for shift in (gap, gap * columns):
        out = np.zeros_like(flat)
        left, mid, right, to = flat, flat[shift:], flat[2 * shift :], out[shift:]
        for p in range(len(right)):
            to[p] = left[p] + mid[p] + right[p]
        flat = out
    return flat.reshape(planes.shape)


@kernel
def texture(ra, rb, to, out):
    rows, columns = ra.shape
    planes = np.zeros((4, rows + 10, columns + 5), np.float32)
    area = flow = flow2 = freq = direct = F(0)
    for y in range(rows - 1):
        for x in range(columns - 1):
            ca = ra[y, x]
            if ca == 0:
                continue
            u, v = to[0, y, x] * F(1 / CELL), to[1, y, x] * F(1 / CELL)
            iu, iv = int(u + F(1000.5)) - 1000, int(v + F(1000.5)) - 1000
            if not (0 <= iu < rb.shape[1] and 0 <= iv < rb.shape[0]):
                continue
            cb = rb[iv, iu]
            if cb == 0:
                continue
            ka, kb = _WAVE[ca >> 6], _WAVE[cb >> 6]
            w = _WEIGHT[ca & 3] * _WEIGHT[cb & 3]
            kx = (kb.real * (to[0, y, x + 1] - to[0, y, x]) + kb.imag * (to[1, y, x + 1] - to[1, y, x])) * F(
                1 / CELL
            )
            ky = (kb.real * (to[0, y + 1, x] - to[0, y, x]) + kb.imag * (to[1, y + 1, x] - to[1, y, x])) * F(
                1 / CELL
            )
            dot, cross = ka.real * kx + ka.imag * ky, ka.real * ky - ka.imag * kx
            phase = F((cb >> 2 & 15) * 4) + (kb.real * (u - F(iu)) + kb.imag * (v - F(iv))) * F(
                CELL * 32 / np.pi
            )
            if dot < 0:
                phase = -phase
            d = _TURN[int(phase - F((ca >> 2 & 15) * 4) + F(1024.5)) & 63]
            na, nb = ka.real**2 + ka.imag**2, kx * kx + ky * ky + F(1e-6)
            sin2 = cross * cross / (na * nb)
            agree = F(1) / (F(1) + sin2 * F(30))
            area += w
            flow += w * agree
            flow2 += w * min(sin2, F(0.3))
            freq += w * min(((na - nb) / (na + nb)) ** 2, F(0.1))
            direct += w * d.real
            side = w * d.imag / np.sqrt(na)
            (
                planes[0, y + 5, x + 5],
                planes[1, y + 5, x + 5],
                planes[2, y + 5, x + 5],
                planes[3, y + 5, x + 5],
            ) = w, w * d.real, side * ka.real, side * ka.imag
    out[6], out[7], out[8], out[9], out[10] = area, flow, flow2, freq, direct
    own = planes[0].reshape(-1)
    for scale in range(2):
        planes = smooth(planes, 1 + 2 * scale)
        f = planes.reshape(4, -1)
        low = high = F(0)
        pad = F(1.0 if scale == 0 else 6.0)
        for p in range(len(own)):
            coherence = (f[1, p] ** 2 + f[2, p] ** 2 + f[3, p] ** 2) / (f[0, p] + pad) ** 2
            low += own[p] * coherence
            high += own[p] * coherence * coherence
        out[11 + 2 * scale], out[12 + 2 * scale] = low, high


@kernel
def features(a, da, ra, b, db, rb, par):
    out = np.zeros(16, np.float32)
    if a.shape[1] == 0 or b.shape[1] == 0:
        return out
    like = likeness(da, db)
    (chosen, steps, px, py), turn = pair_up(a, b, like, par)
    ta, tb = np.zeros(a.shape[1], np.bool_), np.zeros(b.shape[1], np.bool_)
    for k in range(len(chosen)):
        i, j = chosen[k, 0], chosen[k, 1]
        ta[i] = tb[j] = True
        out[0] += steps[k, 2]
        out[1] += 1
        out[2] += a[3, i] * b[3, j]
        out[3] += like[i, j]
        out[15] += steps[k, 2] * a[3, i] * b[3, j]
    to = warp(a, b, chosen, steps, turn, ra.shape[0], ra.shape[1], F(CELL), par)
    for i in range(a.shape[1]):
        u, v = round(px[i] / CELL), round(py[i] / CELL)
        if not ta[i] and 0 <= u < rb.shape[1] and 0 <= v < rb.shape[0]:
            out[4] += a[3, i] ** 2 * _WEIGHT[rb[v, u] & 3]
    c, s = np.cos(turn), np.sin(turn)
    for j in range(b.shape[1]):
        if not tb[j]:
            u, v = ra.shape[1] // 2, ra.shape[0] // 2
            ex = ey = 0.0
            for _ in range(3):
                u, v = min(max(u, 0), ra.shape[1] - 1), min(max(v, 0), ra.shape[0] - 1)
                ex, ey = (b[0, j] - to[0, v, u]) / CELL, (b[1, j] - to[1, v, u]) / CELL
                u, v = u + round(c * ex + s * ey), v + round(c * ey - s * ex)
            if 0 <= u < ra.shape[1] and 0 <= v < ra.shape[0]:
                out[5] += b[3, j] ** 2 * _WEIGHT[ra[v, u] & 3]
    texture(ra, rb, to, out)
    return out


_WEIGHTS = np.array(
    [0.022, 0, 0, 0.79, -0.5, -0.65, 0, 0, 0, -0.048, 0.001, 0.005, 0, 0.03, 0, 0.66], np.float32
)


def compare(reference, probe):
    return float(features(*reference, *probe, PAR) @ _WEIGHTS)
