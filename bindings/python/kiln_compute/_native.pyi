"""The compiled part. It trusts the sizes and addresses that it is given, so it is private."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_Group = tuple[float, float, float, float, float, bool]
_Clipping = tuple[float, float, int]
_Labels = tuple[bytes, bytes, int, int]
_Trace = tuple[int, int, int, bool, int]

def version() -> str: ...
def providers() -> list[dict[str, Any]]: ...

class Device:
    @staticmethod
    def on_provider(provider: int, memory_limit: int, /) -> Device: ...
    @staticmethod
    def by_name(names: str, memory_limit: int, /) -> Device: ...
    @staticmethod
    def on_host(memory_limit: int, openmp: int, /) -> Device: ...
    @staticmethod
    def on_stream(stream: int, /) -> Device: ...
    def finish(self) -> None: ...
    def self_test(self) -> None: ...
    def provider(self) -> int: ...
    def take_warnings(self) -> list[str]: ...

class TensorReader:
    def __init__(self, tensor_class: type, to_capsule: Callable[[Any], object], /) -> None: ...
    def fingerprint(self, tensors: list[Any], /) -> bytes: ...

class Optimizer:
    def __init__(
        self,
        device: Device,
        reader: TensorReader,
        tensors: Sequence[list[Any]],
        groups: Sequence[int],
        /,
    ) -> None: ...
    def misfits(self, gradients: list[Any], /) -> list[int]: ...
    def step(
        self,
        gradients: list[Any],
        steps_so_far: NDArray[np.uint64],
        groups: Sequence[_Group],
        clipping: _Clipping | None,
        /,
    ) -> None: ...
    def norm(self) -> float: ...

def clip(
    device: Device,
    reader: TensorReader,
    gradients: list[Any],
    clipping: _Clipping,
    fails_if_nonfinite: bool,
    /,
) -> float: ...

class LongCall:
    def __init__(
        self,
        progress: Callable[[int, int], object] | None,
        notice: Callable[[str], object] | None,
        /,
    ) -> None: ...

def label_range(
    device: Device, settings: _Labels, first: int, last: int, labels: _Bytes, call: LongCall, /
) -> None: ...
def label_list(
    device: Device, settings: _Labels, positions: NDArray[np.uint64], call: LongCall, /
) -> bytes: ...
def search(
    device: Device,
    settings: _Labels,
    first: int,
    last: int,
    difficulty: bytes,
    wants_smallest: bool,
    call: LongCall,
    /,
) -> tuple[int, bytes] | None: ...
def init(
    path: bytes, devices: Sequence[Device], layout: dict[str, Any], call: LongCall, /
) -> None: ...
def verify(
    path: bytes,
    devices: Sequence[Device],
    percent: float,
    seed: int,
    repair: bool,
    call: LongCall,
    /,
) -> tuple[int, list[tuple[str, int, str]]]: ...
def inspect(path: bytes, /) -> dict[str, Any]: ...
def parse_id(text: str, /) -> bytes: ...

class Rules:
    @staticmethod
    def compile(patterns: Sequence[bytes], utf8: bool, /) -> Rules: ...
    def refusals(self) -> list[tuple[int, int, str]]: ...

class Session:
    @staticmethod
    def open(device: Device, rules: Rules, /) -> Session: ...
    def scan(
        self, text: _Bytes, starts: NDArray[np.uint64], found: NDArray[np.bool_], /
    ) -> None: ...

class Stream:
    def __init__(self, session: Session, /) -> None: ...
    def write(self, piece: _Bytes, /) -> None: ...
    def finish(self) -> list[int]: ...

def trace_shape(request: _Trace, /) -> tuple[int, int, int]: ...
def trace(
    device: Device,
    request: _Trace,
    records: _Bytes,
    checks: bool,
    output: NDArray[np.uint32],
    summary: NDArray[np.uint32],
    /,
) -> None: ...
