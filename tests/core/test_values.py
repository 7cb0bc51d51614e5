import dataclasses
import enum
import struct
from collections import OrderedDict, deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from replaykit.core.checksum import fingerprint
from replaykit.core.errors import ContractError
from replaykit.core.packing import pack, unpack
from replaykit.core.values import canonical, plain

dtypes = npst.scalar_dtypes() | npst.unicode_string_dtypes(max_len=3) | npst.array_dtypes(max_size=2)
arrays = npst.arrays(dtypes, npst.array_shapes(min_dims=0, min_side=0, max_side=3))
scalars = (
    st.none() | st.booleans() | st.integers() | st.integers(-(2**200), 2**200) | st.floats() | st.text() | st.binary()
)
narrow = st.floats(width=32).map(np.float32) | st.floats(width=16).map(np.float16)
values = st.recursive(
    scalars | narrow | arrays,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3) | st.integers(), inner, max_size=4),
    max_leaves=8,
)


class Side(enum.Enum):
    LEFT = "left"


class Level(enum.IntEnum):
    HIGH = 3


@dataclasses.dataclass
class Point:
    x: int
    y: tuple


@given(values)
def test_a_value_comes_back_from_a_file_with_the_same_checksum(value):
    assert canonical(unpack(pack(plain(value, "it")))) == canonical(value)


@given(arrays)
def test_an_array_keeps_its_shape_and_kind_and_can_be_written_to(array):
    back = unpack(pack(plain(array, "it")))
    assert (back.shape, back.dtype.kind, back.flags.writeable) == (array.shape, array.dtype.kind, True)


@given(st.binary(max_size=80))
def test_any_bytes_unpack_or_raise_value_error(data):
    try:
        value = unpack(data)
    except ValueError:
        return
    assert canonical(plain(value, "it")) == canonical(value)


@pytest.mark.parametrize(
    ("fancy", "simple"),
    [
        ((1, (2,)), [1, [2]]),
        ({30, 1, 200}, [1, 30, 200]),
        (deque([1]), [1]),
        (Side.LEFT, "left"),
        ({Level.HIGH: Level.HIGH}, {3: 3}),
        (Point(1, (2,)), {"x": 1, "y": [2]}),
        (OrderedDict(b=1, a=2), {"a": 2, "b": 1}),
        ([np.int8(4), np.bool_(True), np.float64(0.5), bytearray(b"a")], [4, True, 0.5, b"a"]),
    ],
)
def test_other_types_come_back_as_plain_data_with_the_same_checksum(fancy, simple):
    assert unpack(pack(plain(fancy, "it"))) == simple
    assert canonical(fancy) == canonical(simple)


def test_layout_and_byte_order_do_not_count():
    array = np.arange(12, dtype="<i4").reshape(3, 4)
    twins = [np.asfortranarray(array), array.astype(">i4"), np.repeat(array, 2, axis=1)[:, ::2]]
    assert {canonical(twin) for twin in twins} == {canonical(array)}


def test_a_nans_bits_do_not_count():
    (odd,) = struct.unpack("<d", b"\x01\0\0\0\0\0\xf8\xff")
    assert canonical(odd) == canonical(float("nan"))
    for dtype in ("f2", "f4", "f8", "c16"):
        assert canonical(np.array([1, odd], dtype)) == canonical(np.array([1, np.nan], dtype))


def test_values_that_could_play_differently_have_different_checksums():
    zeros = [np.zeros(shape, dtype) for shape in ((2,), (1, 2), ()) for dtype in ("i4", "u4", "f4")]
    different = [0, 0.0, -0.0, False, None, "", b"", [], {}, [[]], np.float32(0), {"1": 0}, {1: 0}, 2**64, *zeros]
    assert len({canonical(value) for value in different}) == len(different)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"units": [{"brain": object()}]}, r"field 'units'\[0\]\['brain'\] is a object"),
        ({"grid": {(1, 2): 3}}, r"field 'grid' has the key \(1, 2\)"),
        ({"names": np.array([None])}, "field 'names' is an array of object"),
        ({"mask": np.ma.array([1])}, "MaskedArray"),
        ({"text": "\ud800"}, "not valid Unicode"),
        ({1: 2}, "a field is named 1"),
        ({str(number): 0 for number in range(257)}, "257 fields"),
        ([1], "returned a list"),
    ],
)
def test_what_cannot_be_stored_is_named(state, message):
    with pytest.raises(ContractError, match=message):
        fingerprint(state)


def test_nesting_stops_at_32():
    value = 0
    for _ in range(32):
        value = [value]
    assert unpack(pack(plain(value, "it"))) == value
    with pytest.raises(ContractError, match="nests more than 32"):
        fingerprint({"deep": [value]})
