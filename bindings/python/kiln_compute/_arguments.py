"""Checks that the families share. The library checks the rest."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln_compute.errors import InvalidArgumentError

Buffer = bytes | bytearray | memoryview | NDArray[Any]


def whole_number(name: str, value: int, lowest: int = 0, bits: int = 64) -> int:
    number = operator.index(value)
    if not lowest <= number < 2**bits:
        raise InvalidArgumentError(f"{name} is {number}; it must be from {lowest} to 2**{bits} - 1")
    return number


def as_array(name: str, buffer: Buffer) -> NDArray[Any]:
    """Returns any buffer with its own shape and type of elements, and does not copy it."""
    if isinstance(buffer, np.ndarray):
        return buffer
    try:
        return np.asarray(memoryview(buffer))
    except TypeError:
        raise TypeError(
            f"{name} must be bytes, a NumPy array or another buffer, not {type(buffer).__name__}"
        ) from None


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """Returns the bytes in C order, and copies them only to reorder them."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
