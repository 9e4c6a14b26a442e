"""What `scan` and `secrets` take as texts, and where they scan them."""

import functools
import os
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from kiln_compute._arguments import Buffer, as_array, as_bytes
from kiln_compute.context import Context, default_context

Text = str | Buffer
"""A str is scanned as UTF-8."""


@runtime_checkable
class _ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


@runtime_checkable
class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


ArrowColumn = _ArrowArray | _ArrowStream
"""Strings or binary from pyarrow, Polars, pandas, or any other that has Arrow's PyCapsules."""


def context_after(bytes_scanned: int) -> Context | None:
    """Returns the default context once there has been so much text that a driver may pay."""
    # The host scans so many bytes in about the time that a card's driver takes to load.
    is_worth_it = bytes_scanned > 512 << 20 or os.environ.get("KILN_VARIANT")
    return default_context() if is_worth_it else None


@functools.cache
def host_context() -> Context:
    return Context("host")


def text_bytes(text: Text) -> NDArray[np.uint8]:
    return bytes_of("a text", text)


def bytes_of(name: str, text: Text) -> NDArray[np.uint8]:
    array = as_array(name, text.encode(errors="surrogateescape") if isinstance(text, str) else text)
    if array.itemsize != 1:
        raise TypeError(f"an array is scanned as bytes, so it cannot have the type {array.dtype}")
    return as_bytes(array)


def require_several(name: str, items: object) -> None:
    if isinstance(items, str | bytes | bytearray | memoryview):
        raise TypeError(f"{name} is one text, which would be taken apart; put it in a list")
