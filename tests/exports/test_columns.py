import numpy as np
import pytest

from limbtrack.exports.columns import lines, number_cells, text_cells


@pytest.mark.parametrize("missing", ["", "NaN"])
@pytest.mark.parametrize("decimals", [0, 1, 3, 7])
@pytest.mark.parametrize("scale", [0, 1e-4, 0.2, 9, 300, 1e5, 1e30, np.inf])
def test_numbers_read_as_python_formats_them(scale, decimals, missing):
    values = np.r_[np.random.default_rng(0).normal(size=200) * scale, np.nan, 0, -0.0, 0.5, -0.125]
    expected = [f"{value:z.{decimals}f}".replace("nan", missing) for value in values]
    assert lines([number_cells(values, decimals, missing)]).decode().splitlines() == expected


def test_columns_of_text_and_numbers_are_joined():
    columns = [text_cells(["é", "", "钢琴 keys"]), number_cells(np.array([255, 0, 7]), 0)]
    assert lines(columns, "\t").decode() == "é\t255\n\t0\n钢琴 keys\t7\n"
