"""The cost of a bone's looks, a sample at a time."""

import math

import numpy as np


def looks(cells, first, second, turn, samples):
    """`cells` is (rows, columns, 4) bytes."""
    cost = 0.0
    for along, right, down, *colours, on_limb, weight in samples.T.tolist():
        place = first + along * (second - first) + turn * complex(right, down)
        row, column = math.floor(place.imag + 0.5), math.floor(place.real + 0.5)
        if not (0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]) or row == column == 0:
            cost += on_limb * 0.8
            continue
        colour = cells[row, column, :3] * np.array([1, 2.5, 2.5])
        recent = ((colour - colours[:3]) ** 2).sum()
        marked = ((colour - colours[3:]) ** 2) @ [0.26, 1, 1]
        cost += on_limb * (0.94 * recent / (recent + 14**2) + 1.7 * marked / (marked + 25**2))
        cost -= weight * int(cells[row, column, 3].view(np.int8))
    return cost
