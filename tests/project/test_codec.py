from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from limbtrack.model import Mask
from limbtrack.project.codec import decode_masks, decode_state, encode_masks, encode_state

MASK = st.builds(
    Mask,
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)),
    st.integers(0, 8000),
    st.integers(0, 8000),
    st.tuples(st.floats(0.1, 20), st.floats(0.1, 20)),
)


@settings(max_examples=40)
@given(st.dictionaries(st.integers(0, 10**6), MASK, max_size=3))
def test_masks_come_back_exactly(masks):
    found = decode_masks(encode_masks(masks))
    np.testing.assert_equal(*({key: astuple(m) for key, m in x.items()} for x in (found, masks)))


def test_five_large_parts_fit_300_mb_an_hour_with_room_to_spare():
    rows, columns = np.ogrid[-75:75, -75:75]
    outline = 65 + 8 * np.sin(7 * np.arctan2(rows, columns))
    masks = {n: Mask(np.hypot(rows, columns) < outline - n) for n in range(5)}
    assert len(encode_masks(masks)) * 108_000 < 220e6


def test_a_state_keeps_any_key_and_type():
    state = {"file": np.array(3), "tête/0": np.ones((2, 3), np.float32), "names": np.array(["a"])}
    found = decode_state(encode_state(state))
    for key, array in state.items():
        np.testing.assert_array_equal(found[key], array, strict=True)
        assert found[key].flags.writeable


def test_a_state_is_never_pickled():
    with pytest.raises(ValueError, match="pickle"):
        encode_state({"model": np.array([object()])})
