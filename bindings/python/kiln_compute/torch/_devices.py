"""The context that works on a tensor, which follows from where the tensor lies."""

import ctypes
import functools
import os
from collections.abc import Callable
from typing import TypeVar

import torch

from kiln_compute import _native
from kiln_compute.context import Context
from kiln_compute.errors import InvalidArgumentError, OutOfMemoryError

Result = TypeVar("Result")

_importing_process = os.getpid()


class FullCardError(OutOfMemoryError, torch.OutOfMemoryError):
    """Code that searches for a batch size knows PyTorch's class, and its first words."""


def is_reached(place: torch.device) -> bool:
    return place.type == "cpu" or (place.type == "cuda" and torch.version.hip is None)


def device_for(place: torch.device, provider: int | None = None) -> _native.Device:
    """`provider` is for CPU tensors, which by default go to the host."""
    if place.type == "cuda":
        return _on_stream(torch.cuda.current_stream(place))
    if provider is not None:
        return _on_provider(provider)
    threads = torch.get_num_threads()  # On a new thread, this tells OpenMP of the user's setting.
    # After a fork, OpenMP would wait for threads that only the parent has.
    shared = _on_openmp() if os.getpid() == _importing_process else None
    return shared or _on_threads(threads, os.getpid())


def with_room(call: Callable[[], Result]) -> Result:
    """Makes a call that takes memory of its own, and has changed nothing if it finds none.

    PyTorch keeps the blocks that it has freed, which may be all that a card has left.
    """
    try:
        return call()
    except OutOfMemoryError:
        if not torch.cuda.is_initialized():
            raise
    torch.cuda.empty_cache()
    try:
        return call()
    except OutOfMemoryError as error:
        raise FullCardError(f"CUDA out of memory. {error}") from None


@functools.cache
def _on_openmp() -> _native.Device | None:
    """PyTorch's threads spin for a while after each operation, and would take others' cores."""
    parallel = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    address = None if parallel is None else ctypes.cast(parallel, ctypes.c_void_p).value
    return _native.Device.on_openmp(address) if address else None


@functools.cache
def _on_threads(count: int, process: int) -> _native.Device:
    return _native.Device.on_threads(count)


@functools.cache
def _on_provider(provider: int) -> _native.Device:
    return Context(provider)._device


@functools.cache
def _on_stream(stream: torch.cuda.Stream) -> _native.Device:
    with torch.cuda.device(stream.device):
        # Even a question about the stream would spoil the capture.
        if torch.cuda.is_current_stream_capturing():
            raise InvalidArgumentError(
                "the stream is being captured, and Kiln's work cannot be part of a CUDA graph"
            )
        # The default stream is that of the thread's CUDA context, and any call of CUDA's sets it.
        stream.query()
        return with_room(lambda: _native.Device.on_stream(stream.cuda_stream))
