"""The types of the compiled module, from which "tools/dev bindings" generates this."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy
from numpy.typing import NDArray

def version() -> str: ...
def providers() -> list[dict]: ...

class Device:
    @staticmethod
    def on_provider(arg0: int, arg1: int, /) -> Device: ...
    @staticmethod
    def by_name(arg0: str, arg1: int, /) -> Device: ...
    @staticmethod
    def on_host(arg: int, /) -> Device: ...
    @staticmethod
    def on_openmp(arg: int, /) -> Device: ...
    @staticmethod
    def on_threads(arg: int, /) -> Device: ...
    @staticmethod
    def on_stream(arg: int, /) -> Device: ...
    def finish(self) -> None: ...
    def self_test(self) -> None: ...
    def provider(self) -> int: ...
    def pinned(self, arg: int, /) -> NDArray[numpy.uint8]: ...
    def take_warnings(self) -> list[str]: ...

class TensorReader:
    def __init__(self, arg0: type, arg1: type, arg2: object, /) -> None: ...
    def fingerprints(self, arg: dict, /) -> list[int]: ...

class Optimizer:
    def __init__(
        self, arg0: Device, arg1: TensorReader, arg2: Sequence[list], arg3: Sequence[int], /
    ) -> None: ...
    def misfits(self, arg: list, /) -> list[int]: ...
    def step(
        self,
        arg0: list,
        arg1: Sequence[tuple[float, float, float, float, float, bool]],
        arg2: tuple[float, int, int, list] | None,
        /,
    ) -> None: ...

def clip(
    arg0: Device, arg1: TensorReader, arg2: list, arg3: tuple[float, int, int, list], /
) -> None: ...
def measure(
    arg0: Device, arg1: TensorReader, arg2: list, arg3: tuple[float, int, int, list], /
) -> None: ...

class LongCall:
    def __init__(self, arg0: object | None, arg1: object | None, /) -> None: ...

def label_range(
    arg0: Device,
    arg1: tuple[bytes, bytes, int, int],
    arg2: int,
    arg3: int,
    arg4: Annotated[NDArray[numpy.uint8], dict(shape=(None,), order="C", device="cpu")],
    arg5: LongCall,
    /,
) -> None: ...
def label_list(
    arg0: Device,
    arg1: tuple[bytes, bytes, int, int],
    arg2: Annotated[
        NDArray[numpy.uint64], dict(shape=(None,), order="C", device="cpu", writable=False)
    ],
    arg3: LongCall,
    /,
) -> bytes: ...
def search(
    arg0: Device,
    arg1: tuple[bytes, bytes, int, int],
    arg2: int,
    arg3: int,
    arg4: bytes,
    arg5: bool,
    arg6: LongCall,
    /,
) -> tuple[int, bytes] | None: ...
def init(arg0: bytes, arg1: Sequence[Device], arg2: dict, arg3: LongCall, /) -> None: ...
def verify(
    arg0: bytes, arg1: Sequence[Device], arg2: float, arg3: int, arg4: bool, arg5: LongCall, /
) -> tuple[int, list[tuple[str, int, str]]]: ...
def inspect(arg: bytes, /) -> dict: ...
def parse_id(arg: str, /) -> bytes: ...

class Column:
    """An Arrow array, for pyarrow.array, polars.Series and the like."""

    def __len__(self) -> int: ...
    def __arrow_c_array__(self, requested_schema: object | None = None) -> tuple: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

class Rules:
    @staticmethod
    def compile(arg0: Sequence[bytes], arg1: bool, /) -> Rules: ...
    def refusals(self) -> list[tuple[int, int, str]]: ...

class Scanner:
    @staticmethod
    def open(arg0: Device, arg1: Sequence[tuple[Rules, Sequence[int], bool]], /) -> Scanner: ...
    def bytes_scanned(self) -> int: ...
    def scan_list(
        self, arg0: object, arg1: Callable, /
    ) -> tuple[int, Annotated[NDArray[numpy.int64], dict(shape=(None, None))]]: ...
    def find_in_list(
        self, arg0: object, arg1: Callable, /
    ) -> Annotated[NDArray[numpy.int64], dict(shape=(None, None))]: ...
    def replace_in_list(self, arg0: object, arg1: Callable, arg2: Sequence[bytes], /) -> list: ...
    def scan_column(self, arg: object, /) -> Column: ...
    def find_in_column(self, arg: object, /) -> Column: ...
    def replace_in_column(self, arg0: object, arg1: Sequence[bytes], /) -> Column: ...
    def scan_stream(self, arg0: object, arg1: Callable, /) -> list[int]: ...

class Detector:
    @staticmethod
    def load(arg0: bytes, arg1: bytes, arg2: bool, arg3: bool, arg4: int, /) -> Detector: ...
    def warnings(self) -> list[str]: ...
    def bytes_scanned(self) -> int: ...
    def scan_list(self, arg0: Device, arg1: object, arg2: Callable, /) -> list[dict]: ...
    def scan_column(self, arg0: Device, arg1: object, /) -> Column: ...
    def redact_list(self, arg0: Device, arg1: object, arg2: Callable, arg3: str, /) -> list: ...
    def redact_column(self, arg0: Device, arg1: object, arg2: str, /) -> Column: ...
    def scan_paths(
        self, arg0: Device, arg1: Sequence[bytes], arg2: bytes, /
    ) -> tuple[list[dict], dict[str, int], list[str], list[str]]: ...

def trace_shape(arg: tuple[int, int, int, bool, int], /) -> tuple[int, int, int]: ...
def trace(
    arg0: Device,
    arg1: tuple[int, int, int, bool, int],
    arg2: Annotated[
        NDArray[numpy.uint8], dict(shape=(None,), order="C", device="cpu", writable=False)
    ],
    arg3: bool,
    arg4: Annotated[NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu")],
    arg5: Annotated[NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu")],
    /,
) -> None: ...

class Tree:
    def root(self) -> list[int]: ...
    def inner(self) -> list[int]: ...
    def commitment(self) -> list[int]: ...
    def log_height(self) -> int: ...
    def width(self) -> int: ...
    def open(
        self,
        arg: tuple[
            Annotated[
                NDArray[numpy.uint64], dict(shape=(None,), order="C", device="cpu", writable=False)
            ],
            Annotated[NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu")],
            Annotated[NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu")],
        ],
        /,
    ) -> None: ...

def commit(
    arg0: Device,
    arg1: tuple[Sequence[int], int, Sequence[Sequence[int]]],
    arg2: Annotated[
        NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu", writable=False)
    ],
    arg3: bool,
    /,
) -> Tree: ...
def build_tree(
    arg0: Device,
    arg1: int,
    arg2: int,
    arg3: int,
    arg4: Annotated[
        NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu", writable=False)
    ],
    /,
) -> Tree: ...
def codeword_words(arg: tuple[int, int, int], /) -> int: ...
def encode(
    arg0: Device,
    arg1: tuple[int, int, int],
    arg2: Annotated[
        NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu", writable=False)
    ],
    arg3: Annotated[NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu")],
    /,
) -> None: ...
def verify_commitment(
    arg0: tuple[Sequence[int], int, Sequence[Sequence[int]]],
    arg1: Sequence[int],
    arg2: tuple[
        Annotated[
            NDArray[numpy.uint64], dict(shape=(None,), order="C", device="cpu", writable=False)
        ],
        Annotated[
            NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu", writable=False)
        ],
        Annotated[
            NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu", writable=False)
        ],
    ],
    /,
) -> None: ...
def verify_root(
    arg0: int,
    arg1: int,
    arg2: int,
    arg3: Sequence[int],
    arg4: tuple[
        Annotated[
            NDArray[numpy.uint64], dict(shape=(None,), order="C", device="cpu", writable=False)
        ],
        Annotated[
            NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu", writable=False)
        ],
        Annotated[
            NDArray[numpy.uint32], dict(shape=(None,), order="C", device="cpu", writable=False)
        ],
    ],
    /,
) -> None: ...
