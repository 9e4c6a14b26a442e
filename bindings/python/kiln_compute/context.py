"""Providers, and the contexts that work on them."""

import functools
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kiln_compute import _native
from kiln_compute._arguments import whole_number
from kiln_compute.errors import KilnWarning, UnknownProviderError


@dataclass(frozen=True)
class Provider:
    """A device under one driver, or the host."""

    id: int
    name: str
    api: Literal["host", "opencl", "cuda"]
    type: Literal["cpu", "gpu", "other"]
    is_default: bool
    platform: str
    driver: str
    compute_units: int
    memory_bytes: int
    has_exact_floats: bool


ProviderChoice = Provider | int | Literal["gpu", "cpu", "all", "host"] | None


@functools.cache
def _process_with_drivers() -> int:
    """Returns the process that first called this, which a child of fork inherits."""
    return os.getpid()


def providers() -> list[Provider]:
    """Lists the GPUs, the other OpenCL devices, and last the host, which is always there.

    This loads the drivers. A process that is forked afterwards can use only the host.
    """
    _process_with_drivers()
    return [Provider(**fields) for fields in _native.providers()]


class Context:
    """One provider, with its compiled kernels and its memory. Threads may share it.

    It can be pickled. A fork leaves drivers behind, so in the child it goes on with the host,
    unless it names a GPU or an id.

    Args:
        provider: One of `providers()`, its id, or "host", which loads no driver. By default it is
            the best GPU, else an OpenCL CPU, else the host, and if that fails, calls warn and go on
            with any other. "gpu" and "cpu" go on only with others of their kind. "gpu" and "all"
            share a job on a data directory among their devices.
        memory_limit: The most bytes of scratch memory for labels; 0 lets Kiln choose.
    """

    def __init__(self, provider: ProviderChoice = None, *, memory_limit: int = 0) -> None:
        if isinstance(provider, Provider):
            provider = provider.id
        if isinstance(provider, str) and provider not in ("gpu", "cpu", "all", "host"):
            raise UnknownProviderError(
                f"the provider is {provider!r}; give an id, 'gpu', 'cpu', 'all' or 'host'"
            )
        self._choice = provider
        self._memory_limit = whole_number("memory_limit", memory_limit)
        self._open()

    def _open(self) -> None:
        choice, limit = self._choice, self._memory_limit
        if choice in (None, "cpu", "all") and _process_with_drivers() != os.getpid():
            choice = "host"
        if choice == "host":
            self._opened = _native.Device.on_host(limit)
        elif choice is None or isinstance(choice, str):
            self._opened = _native.Device.by_name(choice or "", limit)
        else:
            number = whole_number("provider", choice, bits=32)
            self._opened = _native.Device.on_provider(number, limit)
        self._host_id = self._opened.provider() if choice == "host" else providers()[-1].id
        self._process = os.getpid()

    @property
    def _device(self) -> _native.Device:
        if self._process != os.getpid():
            self._open()
        return self._opened

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Context, memory_limit=self._memory_limit), (self._choice,)

    @property
    def is_host(self) -> bool:
        """Whether calls run on the host now."""
        return self._device.provider() == self._host_id

    def pinned(self, size: int) -> NDArray[np.uint8]:
        """Returns zeroed bytes that this context's calls send to a card without a copy.

        Fill them with a file's `readinto`, or through a `view` of another type.
        """
        with working_on(self) as device:
            return device.pinned(whole_number("size", size))

    def self_test(self) -> None:
        """Runs every family's known answers, and raises DeviceError if one is wrong."""
        with working_on(self) as device:
            device.self_test()


@functools.cache
def default_context() -> Context:
    """Returns the context that calls use when they are given none."""
    return Context()


def issue_warnings(device: _native.Device) -> None:
    """Turns what the library has logged since the last time into KilnWarnings."""
    for message in device.take_warnings():
        warnings.warn(message, KilnWarning, stacklevel=2)


@contextmanager
def working_on(context: Context | None) -> Iterator[_native.Device]:
    """For the package's own modules: lends a context's device for some calls."""
    if not isinstance(context, Context | None):
        raise TypeError(f"the context is {context!r}; give a Context, such as Context('host')")
    device = (context or default_context())._device
    try:
        yield device
    finally:
        issue_warnings(device)
