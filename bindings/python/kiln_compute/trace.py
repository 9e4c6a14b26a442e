"""The device traces of SP1 v6, word for word."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kiln_compute import _native
from kiln_compute._arguments import Buffer, as_array, as_bytes, whole_number
from kiln_compute.context import Context, working_on
from kiln_compute.errors import InvalidArgumentError

PRIME = 0x7F000001
"""The KoalaBear prime. An element is a word below it, in Montgomery form."""


class Chip(IntEnum):
    """SP1's chips. PREFIX_SUM_CHECKS and GLOBAL have only a main trace."""

    CONVERT = 0
    BASE_ALU = 1
    EXT_ALU = 2
    SELECT = 3
    LINEAR_LAYER = 4
    SBOX = 5
    PREFIX_SUM_CHECKS = 6
    POSEIDON2_WIDE = 7
    GLOBAL = 8


class Part(IntEnum):
    """A preprocessed trace is made from instructions, and a main trace from events."""

    PREPROCESSED = 0
    MAIN = 1


class GlobalTrace(NamedTuple):
    """The Global chip's trace, and what the prover needs beside it, as plain integers."""

    trace: NDArray[np.uint32]
    digest: NDArray[np.uint32]
    """The sum after the last event: seven coefficients of x, then seven of y."""
    bins: NDArray[np.uint32]
    """The counts of byte lookups: 256 for columns 204 to 207, then 64 for column 208."""


def record_bytes(chip: Chip, part: Part) -> int:
    """Returns the size of one instruction or event."""
    return _native.trace_shape((Chip(chip), Part(part), 0, False, 0))[2]


def generate(
    chip: Chip,
    part: Part,
    records: Buffer,
    *,
    height: int | None = None,
    check: bool = True,
    context: Context | None = None,
) -> NDArray[np.uint32]:
    """Returns a trace, with its padding, as an array that is indexed by column and then by row.

    Args:
        records: As SP1 holds them: bytes, an array of uint32 with a row for each, or a structured
            array.
        height: By default, the count of records rounded up to a multiple of 32.
        check: Refuses a record with a word that is no field element, or a bad opcode or flag.
    """
    return _generate(chip, part, records, height, check, context, np.empty(0, np.uint32))


def generate_global(
    events: Buffer, *, height: int | None = None, check: bool = True, context: Context | None = None
) -> GlobalTrace:
    """As generate, for the Global chip. It gives the digest and the bins too."""
    summary = np.empty(14 + 320, np.uint32)
    trace = _generate(Chip.GLOBAL, Part.MAIN, events, height, check, context, summary)
    return GlobalTrace(trace, digest=summary[:14], bins=summary[14:])


def _generate(
    chip: Chip,
    part: Part,
    records: Buffer,
    height: int | None,
    check: bool,
    context: Context | None,
    summary: NDArray[np.uint32],
) -> NDArray[np.uint32]:
    size = record_bytes(chip, part)
    array = as_array("the records", records)
    _require_records(array, size)
    data = as_bytes(array)
    if data.size % size != 0:
        raise InvalidArgumentError(f"{data.size} bytes are no whole number of records of {size}")
    request = (
        chip,
        part,
        data.size // size,
        height is not None,
        whole_number("height", height or 0),
    )
    width, rows, _ = _native.trace_shape(request)
    trace = np.empty((width, rows), np.uint32)
    with working_on(context) as device:
        _native.trace(device, request, data, bool(check), trace.reshape(-1), summary)
    return trace


def _require_records(records: NDArray[np.generic], size: int) -> None:
    is_plain = records.dtype in (np.uint8, np.int8, "S1", np.uint32, np.int32)
    if records.dtype.names is None and not is_plain:
        raise InvalidArgumentError(f"the records have the type {records.dtype}; words are uint32")
    if records.ndim > 1 or records.dtype.names is not None:
        row_bytes = records.itemsize * int(np.prod(records.shape[1:]))
        if row_bytes != size:
            raise InvalidArgumentError(
                f"a record has {row_bytes} bytes, and this trace's have {size}"
            )
