"""Pairing two prints' minutiae, and the smooth warp that the pairs imply."""

import numpy as np

from edged.jit import inline, kernel

F = np.float32
PAR = np.array([96, 6, 0.07, 7.0, 90.0, 2.6, 900.0, 0.2, 3.0, 0.55, 0.0, 5.0, 0.09], np.float32)


@inline
def wrapped(angle):
    return angle - F(2 * np.pi) * np.rint(angle * F(0.5 / np.pi))


@kernel
def seeds(a, b, like, par):
    n, m = like.shape
    K = min(int(par[0]), n * m)
    rowbest, colbest = np.full(n, F(-9)), np.full(m, F(-9))
    for i in range(n):
        for j in range(m):
            rowbest[i] = max(rowbest[i], like[i, j])
            colbest[j] = max(colbest[j], like[i, j])
    grade = np.empty((n, m), np.int32)
    for i in range(n):
        for j in range(m):
            grade[i, j] = min(
                max(
                    np.int32(
                        (F(1) - like[i, j] + F(0.35) * (rowbest[i] + colbest[j] - F(2) * like[i, j])) * F(128)
                    ),
                    0,
                ),
                255,
            )
    counts = np.zeros(256, np.int32)
    for i in range(n):
        for j in range(m):
            counts[grade[i, j]] += 1
    limit, total = 0, counts[0]
    while total < K:
        limit += 1
        total += counts[limit]
    K = min(total, 2 * K)
    pair = np.empty((2, K), np.int32)
    v = np.empty((7, K), np.float32)
    k = 0
    for i in range(n):
        for j in range(m):
            if grade[i, j] <= limit and k < K:
                pair[0, k], pair[1, k] = i, j
                turn = b[2, j] - a[2, i]
                v[0, k], v[1, k], v[2, k], v[3, k] = a[0, i], a[1, i], b[0, j], b[1, j]
                v[4, k], v[5, k], v[6, k] = np.cos(turn), np.sin(turn), max(like[i, j], F(0.05))
                k += 1
    fit = np.empty((K, K), np.float32)
    t0, t1 = par[11] ** 2, par[12] ** 2
    for k in range(K):
        ax, ay, bx, by, ck, sk = v[0, k], v[1, k], v[2, k], v[3, k], v[4, k], v[5, k]
        for l in range(K):
            dx, dy, ex, ey = v[0, l] - ax, v[1, l] - ay, v[2, l] - bx, v[3, l] - by
            c, s = F(0.5) * (ck + v[4, l]), F(0.5) * (sk + v[5, l])
            rx, ry = ex - (c * dx - s * dy), ey - (s * dx + c * dy)
            d2 = dx * dx + dy * dy
            miss = (rx * rx + ry * ry) / (t0 + t1 * d2) + (F(1) - c * c - s * s) * F(40)
            w = max(F(1) - miss * F(0.2), F(0))
            fit[k, l] = w * w * F(d2 * (ex * ex + ey * ey) > 0) / (F(1) + d2 * F(1 / 150**2))
    support = v[6].copy()
    for _ in range(2):
        new = np.empty(K, np.float32)
        for k in range(K):
            total = F(0)
            for l in range(K):
                total += fit[k, l] * support[l]
            new[k] = (total + F(0.01)) * v[6, k]
        support = new
    turns = np.empty(K, np.float32)
    for k in range(K):
        c, s = v[4, k] * support[k], v[5, k] * support[k]
        for l in range(K):
            c += fit[k, l] * support[l] * v[4, l]
            s += fit[k, l] * support[l] * v[5, l]
        turns[k] = np.arctan2(s, c)
    return pair, support, turns


@inline
def covariance(x, y, u, v, par):
    near = F(1) / (F(1) + ((x - u) ** 2 + (y - v) ** 2) / (F(4) * par[4] * par[4]))
    return F(9) + par[2] * par[2] * (x * u + y * v) + par[3] * par[3] * near * near


@kernel
def grow(a, b, like, i0, j0, turn, par):
    n, m = like.shape
    c, s = np.cos(turn), np.sin(turn)
    x, y = a[0] - a[0, i0], a[1] - a[1, i0]
    px, py, var = np.empty(n, np.float32), np.empty(n, np.float32), np.empty(n, np.float32)
    cand = np.empty((2, n * m), np.int32)
    bonus = np.empty(n * m, np.float32)
    row = np.empty(m, np.float32)
    count = 0
    for i in range(n):
        px[i], py[i] = b[0, j0] + c * x[i] - s * y[i], b[1, j0] + s * x[i] + c * y[i]
        var[i] = covariance(x[i], y[i], x[i], y[i], par) + par[5] * par[5]
        reach, u, v, t = F(12) * var[i], px[i], py[i], a[2, i] + turn
        for j in range(m):
            off = wrapped(b[2, j] - t)
            row[j] = off * off if (b[0, j] - u) ** 2 + (b[1, j] - v) ** 2 < reach else F(9)
        for j in range(m):
            if row[j] < F(0.5):
                cand[0, count], cand[1, count] = i, j
                bonus[count] = par[8] * (like[i, j] - par[9]) - row[j] / (F(2) * par[7] * par[7])
                count += 1
    basis = np.empty((min(n, m), n), np.float32)
    chosen = np.empty((min(n, m), 2), np.int32)
    steps = np.empty((min(n, m), 3), np.float32)
    ta, tb = np.zeros(n, np.bool_), np.zeros(m, np.bool_)
    room = np.empty(n, np.float32)
    i, j, k, gain = i0, j0, 0, par[8] * (like[i0, j0] - par[9])
    while True:
        ta[i] = tb[j] = True
        scale = F(1) / np.sqrt(var[i])
        rx, ry = (b[0, j] - px[i]) * scale, (b[1, j] - py[i]) * scale
        chosen[k, 0], chosen[k, 1] = i, j
        steps[k, 0], steps[k, 1], steps[k, 2] = rx, ry, gain
        col = basis[k]
        u, v = x[i], y[i]
        for p in range(n):
            col[p] = covariance(x[p], y[p], u, v, par)
        for q in range(k):
            w = basis[q, i]
            for p in range(n):
                col[p] -= w * basis[q, p]
        own = np.sqrt(var[i])
        for p in range(n):
            col[p] *= scale
            px[p] += col[p] * rx
            py[p] += col[p] * ry
            var[p] -= col[p] * col[p]
        col[i] = own
        for p in range(n):
            if not ta[p]:
                room[p] = np.log(par[6] / (F(2 * np.pi) * var[p]))
        k += 1
        gain, i = par[10], -1
        for q in range(count):
            p, r = cand[0, q], cand[1, q]
            if ta[p] or tb[r]:
                continue
            g = room[p] + bonus[q] - ((b[0, r] - px[p]) ** 2 + (b[1, r] - py[p]) ** 2) / (F(2) * var[p])
            if g > gain:
                gain, i, j = g, p, r
        if i < 0:
            break
    for q in range(k - 1, -1, -1):
        for r in range(q + 1, k):
            steps[q, 0] -= basis[q, chosen[r, 0]] * steps[r, 0]
            steps[q, 1] -= basis[q, chosen[r, 0]] * steps[r, 1]
        steps[q, 0] /= basis[q, chosen[q, 0]]
        steps[q, 1] /= basis[q, chosen[q, 0]]
    return chosen[:k], steps[:k], px, py


@kernel
def pair_up(a, b, like, par):
    pair, support, turns = seeds(a, b, like, par)
    best, second = F(-1e9), F(0)
    for h in range(int(par[1])):
        k = np.argmax(support)
        if h and support[k] <= 0:
            break
        chosen, steps, px, py = grow(a, b, like, pair[0, k], pair[1, k], turns[k], par)
        support[k] = 0
        total = steps[:, 2].sum()
        for q in range(len(chosen)):
            for l in range(len(support)):
                if pair[0, l] == chosen[q, 0] and pair[1, l] == chosen[q, 1]:
                    support[l] *= F(0.3)
        if h == 0 or total > best:
            best, kept, turn = total, (chosen, steps, px, py), turns[k]
    return kept, turn


@kernel
def warp(a, b, chosen, steps, turn, rows, columns, cell, par):
    out = np.empty((2, rows, columns), np.float32)
    i0, j0 = chosen[0, 0], chosen[0, 1]
    c, s = np.cos(turn), np.sin(turn)
    xs, ys = np.empty(rows * columns, np.float32), np.empty(rows * columns, np.float32)
    for r in range(rows):
        for q in range(columns):
            xs[r * columns + q], ys[r * columns + q] = q * cell - a[0, i0], r * cell - a[1, i0]
    ox, oy = out[0].reshape(-1), out[1].reshape(-1)
    bx, by = b[0, j0], b[1, j0]
    for p in range(len(xs)):
        ox[p], oy[p] = bx + c * xs[p] - s * ys[p], by + s * xs[p] + c * ys[p]
    for k in range(len(chosen)):
        u, v, wx, wy = a[0, chosen[k, 0]] - a[0, i0], a[1, chosen[k, 0]] - a[1, i0], steps[k, 0], steps[k, 1]
        for p in range(len(xs)):
            w = covariance(xs[p], ys[p], u, v, par)
            ox[p] += w * wx
            oy[p] += w * wy
    return out
