"""Proof-of-space data directories, in the format of Spacemesh's postcli. Ctrl-C stops any call."""

import logging
import os
import random
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from kiln_compute import _native
from kiln_compute._arguments import whole_number
from kiln_compute.context import Context, working_on
from kiln_compute.errors import InvalidArgumentError
from kiln_compute.post import Progress

Directory = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_log = logging.getLogger("kiln_compute")


@dataclass(frozen=True)
class State:
    """What a directory holds. One that has only a key has zeros, apart from `node_id`."""

    node_id: bytes
    commitment_atx_id: bytes
    units: int
    labels_per_unit: int
    max_file_size: int
    total_labels: int
    stored_labels: int
    nonce: int | None
    is_complete: bool
    has_job: bool


class Finding(NamedTuple):
    """Damage in a file, from this byte on."""

    file: str
    offset: int
    message: str


@dataclass(frozen=True)
class Verification:
    """A result that is true if nothing was found wrong, or all damage was repaired."""

    labels_checked: int
    findings: list[Finding]
    passed: bool

    def __bool__(self) -> bool:
        return self.passed


def init(
    directory: Directory,
    *,
    commitment_atx_id: bytes | str | None = None,
    units: int | None = None,
    node_id: bytes | str | None = None,
    labels_per_unit: int | None = None,
    max_file_size: int | None = None,
    n: int | None = None,
    context: Context | Sequence[Context] | None = None,
    progress: Progress | None = None,
) -> State:
    """Creates, continues or grows a directory. After any interruption, call it again.

    A new directory needs `commitment_atx_id` and `units`. Whatever is left out comes from the
    directory, and failing that is mainnet's; without a `node_id`, a key is made. An id is 32 bytes,
    hex or base64. Several contexts share the work. Notices go to the logger "kiln_compute".
    """
    sizes = {
        "units": units,
        "labels_per_unit": labels_per_unit,
        "max_file_size": max_file_size,
        "n": n,
    }
    layout: dict[str, object] = {
        name: 0 if size is None else whole_number(name, size, 1) for name, size in sizes.items()
    }
    layout.update(node_id=_id_of(node_id), commitment_atx_id=_id_of(commitment_atx_id))
    with ExitStack() as stack:
        _native.init(
            _path_of(directory),
            _devices(context, stack),
            layout,
            _native.LongCall(progress, _notice),
        )
    return inspect(directory)


def inspect(directory: Directory) -> State:
    """Reads a directory's state. It is quick, needs no device, and is allowed while a job runs."""
    return State(**_native.inspect(_path_of(directory)))


def verify(
    directory: Directory,
    percent: float = 0.2,
    *,
    repair: bool = False,
    seed: int | None = None,
    context: Context | Sequence[Context] | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Checks the files' sizes and the nonce, and computes `percent` of the labels again.

    The same `seed` draws the same labels. With `repair`, whatever is wrong is rewritten.
    """
    seed = random.SystemRandom().getrandbits(64) if seed is None else whole_number("seed", seed)
    with ExitStack() as stack:
        call = _native.LongCall(progress, _notice)
        checked, findings = _native.verify(
            _path_of(directory), _devices(context, stack), percent, seed, bool(repair), call
        )
    return Verification(
        checked, [Finding(*each) for each in findings], passed=repair or not findings
    )


def _notice(message: str) -> None:
    _log.warning("%s", message)


def _devices(context: Context | Sequence[Context] | None, stack: ExitStack) -> list[_native.Device]:
    contexts = context if isinstance(context, Sequence) else [context]
    return [stack.enter_context(working_on(each)) for each in contexts]


def _id_of(value: bytes | str | None) -> bytes | None:
    if value is None:
        return None
    return _native.parse_id(value) if isinstance(value, str) else bytes(memoryview(value))


def _path_of(directory: Directory) -> bytes:
    path = os.fsencode(directory)
    if b"\0" in path:
        raise InvalidArgumentError("the directory's path has a NUL")
    return path
