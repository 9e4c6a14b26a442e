"""Proof-of-space labels: scrypt-jane of an id, a position and a salt."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kiln_compute import _native
from kiln_compute._arguments import as_array, whole_number
from kiln_compute.context import Context, working_on
from kiln_compute.errors import InvalidArgumentError

Progress = Callable[[int, int], object]
"""A callback that gets the labels done and their total, on the calling thread."""


class Solution(NamedTuple):
    """A position whose hash is below the difficulty."""

    position: int
    hash: bytes


@dataclass(frozen=True)
class Generator:
    """Makes the labels of one id. Ctrl-C stops any of its calls.

    Attributes:
        id: 32 bytes.
        salt: 32 bytes.
        n: scrypt's N, a power of two.
        label_bits: From 1 to 256. Labels are packed without gaps, the lowest bit first.
    """

    id: bytes
    salt: bytes = bytes(32)
    n: int = 8192
    label_bits: int = 128
    context: Context | None = None

    def labels(self, first: int, count: int, progress: Progress | None = None) -> NDArray[np.uint8]:
        """Returns the bytes of `count` labels, from position `first` on."""
        settings = self._settings()
        packed = np.empty((whole_number("count", count) * self.label_bits + 7) // 8, np.uint8)
        if count != 0:
            with working_on(self.context) as device:
                _native.label_range(
                    device, settings, *_ends(first, count), packed, _native.LongCall(progress, None)
                )
        return packed

    def labels_at(
        self, positions: ArrayLike, progress: Progress | None = None
    ) -> NDArray[np.uint8]:
        """Returns the bytes of the labels at any positions, in their order."""
        # NumPy would round a list with large numbers to floats, and wrap negative ones.
        given = np.asarray(positions, dtype=object).reshape(-1)
        checked = np.array([whole_number("a position", each) for each in given], np.uint64)
        with working_on(self.context) as device:
            packed = _native.label_list(
                device, self._settings(), checked, _native.LongCall(progress, None)
            )
        return np.frombuffer(packed, np.uint8).copy()

    def search(
        self,
        first: int,
        count: int,
        difficulty: bytes,
        *,
        smallest: bool = False,
        progress: Progress | None = None,
    ) -> Solution | None:
        """Finds a position whose hash is below `difficulty`: the first, or the `smallest`."""
        if count == 0:
            return None
        with working_on(self.context) as device:
            call = _native.LongCall(progress, None)
            found = _native.search(
                device,
                self._settings(),
                *_ends(first, count),
                _copy_of("difficulty", difficulty),
                bool(smallest),
                call,
            )
        return Solution(*found) if found else None

    def _settings(self) -> tuple[bytes, bytes, int, int]:
        if not 1 <= self.label_bits <= 256:
            raise InvalidArgumentError(f"label_bits is {self.label_bits}; it must be from 1 to 256")
        return (
            _copy_of("id", self.id),
            _copy_of("salt", self.salt),
            whole_number("n", self.n),
            self.label_bits,
        )


def _copy_of(name: str, buffer: bytes) -> bytes:
    # bytes() alone would take a number for a length.
    return as_array(name, buffer).tobytes()


def _ends(first: int, count: int) -> tuple[int, int]:
    first = whole_number("first", first)
    return first, whole_number("the last position", first + whole_number("count", count) - 1)
