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


def as_bytes(buffer: Buffer) -> NDArray[np.uint8]:
    """Returns the bytes of any buffer in C order, and copies them only to reorder them."""
    if isinstance(buffer, np.ndarray):
        return np.ascontiguousarray(buffer).reshape(-1).view(np.uint8)
    view = memoryview(buffer)
    return np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)
